#include "compare/describe_benchmarks.h"

#include <math.h>
#include <stdio.h>

#include "results/results.h"

enum { LONGEST_UNIT = 24 };

/* Three digits or more, as far as that is short. */
static struct short_text format_figure(double value)
{
    struct short_text result;
    if (value >= 1e3 && value < 1e15)
        return format_count((uint64_t)round(value));
    snprintf(result.text, sizeof result.text, value >= 1e2 && value < 1e3 ? "%.0f" : "%.3g", value);
    return result;
}

static struct short_text format_iteration_time(double nanoseconds)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    size_t unit = 0;
    for (; nanoseconds >= 999.5 && unit + 1 < LENGTH_OF(units); unit++)
        nanoseconds /= 1000;
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.24s %s", format_figure(nanoseconds).text,
             units[unit]);
    return result;
}

struct short_text function_format_amount(const struct comparison *comparison,
                                         const struct function_change *function, double amount)
{
    return function->per_iteration ? format_iteration_time(amount)
                                   : comparison_format_amount(comparison, MEASURE_COUNT, amount);
}

void describe_benchmark_value(struct buffer *out, const struct benchmark_change *benchmark,
                              enum side side, bool as_markdown)
{
    double value = side == BASE ? benchmark->estimate.base : benchmark->estimate.head;
    if (benchmark->presence == (side == BASE ? PRESENT_IN_HEAD : PRESENT_IN_BASE)) {
        buffer_append_byte(out, '-');
    } else if (!strcmp(benchmark->unit, TIME_UNIT)) {
        buffer_append_text(out, format_iteration_time(value).text);
    } else {
        buffer_printf(out, "%s%s", format_figure(value).text, *benchmark->unit ? " " : "");
        (as_markdown ? markdown_text : markdown_verbatim)(out, benchmark->unit, LONGEST_UNIT);
    }
}

static void append_counts(struct buffer *out, const struct benchmark_counts *counts)
{
    buffer_printf(out, "; of %s benchmarks, ", format_count(benchmarks_in_both(counts)).text);
    uint64_t first = counts->slower ?: counts->faster;
    buffer_printf(out, "%s %s %s", format_count(first).text, first == 1 ? "is" : "are",
                  counts->slower ? "slower" : "faster");
    if (counts->slower && counts->faster)
        buffer_printf(out, " and %s faster", format_count(counts->faster).text);
}

void describe_benchmarks(const struct comparison *comparison, bool as_markdown, struct buffer *out)
{
    const struct benchmark_counts *counts = &comparison->benchmark_counts;
    const struct benchmark_change *first = comparison->benchmarks.items;
    uint64_t shared = benchmarks_in_both(counts);
    if (!comparison->benchmarks.count || !verdict_is_change(first->estimate.verdict)) {
        if (shared == 1)
            buffer_append_text(out, "the benchmark has not changed.");
        else
            buffer_printf(out, "none of %s benchmarks has changed.", format_count(shared).text);
        return;
    }
    describe_name(out, first->name, as_markdown, IN_PARAGRAPH);
    buffer_append_byte(out, ' ');
    describe_benchmark_value(out, first, BASE, as_markdown);
    buffer_append_text(out, " → ");
    describe_benchmark_value(out, first, HEAD, as_markdown);
    if (first->estimate.base)
        buffer_printf(out, " (%s)", format_change(first->estimate.change).text);
    if (shared > 1)
        append_counts(out, counts);
    buffer_append_byte(out, '.');
}

void describe_unexplained(const struct comparison *comparison, bool as_markdown, struct buffer *out)
{
    if (!comparison->benchmarks.count || !comparison->benchmarks.items->unexplained)
        return;
    const struct function_change *first = comparison->functions.items;
    bool share_follows = comparison->functions.count && first->blamed && !first->per_iteration;
    buffer_append_text(out, share_follows ? " The profile gives no time per iteration: "
                                          : " The profile does not say why: ");
    describe_text(out, comparison->benchmarks.items->unexplained, as_markdown);
    buffer_append_byte(out, '.');
}
