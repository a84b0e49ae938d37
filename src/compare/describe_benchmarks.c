#include "compare/describe_benchmarks.h"

#include <math.h>
#include <stdio.h>
#include <unistr.h>

#include "base/text.h"
#include "results/results.h"

enum { LONGEST_UNIT = 24, LEAST_COLUMN_WIDTH = 14 };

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

static void append_value(struct buffer *out, const struct benchmark_change *benchmark,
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

static uint64_t count_shared(const struct benchmark_counts *counts)
{
    return counts->slower + counts->faster + counts->same + counts->inconclusive;
}

static void append_counts(struct buffer *out, const struct benchmark_counts *counts)
{
    buffer_printf(out, "; of %s benchmarks, ", format_count(count_shared(counts)).text);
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
    uint64_t shared = count_shared(counts);
    if (!comparison->benchmarks.count || !verdict_is_change(first->estimate.verdict)) {
        if (shared == 1)
            buffer_append_text(out, "the benchmark has not changed.");
        else
            buffer_printf(out, "none of %s benchmarks has changed.", format_count(shared).text);
        return;
    }
    describe_name(out, first->name, as_markdown, IN_PARAGRAPH);
    buffer_append_byte(out, ' ');
    append_value(out, first, BASE, as_markdown);
    buffer_append_text(out, " → ");
    append_value(out, first, HEAD, as_markdown);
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

static void append_change(struct buffer *out, const struct benchmark_change *benchmark)
{
    if (benchmark->presence != PRESENT_IN_BOTH)
        buffer_append_byte(out, '-');
    else if (benchmark->estimate.base && benchmark->estimate.head)
        describe_change(out, &benchmark->estimate);
    else
        buffer_append_text(out, benchmark->estimate.head   ? "from 0"
                                : benchmark->estimate.base ? "to 0"
                                                           : "none");
}

static void append_remark(struct buffer *out, const struct benchmark_change *benchmark,
                          bool as_markdown)
{
    enum verdict verdict = benchmark->estimate.verdict;
    buffer_printf(out, as_markdown && verdict_is_change(verdict) ? "**%s**" : "%s",
                  benchmark->presence == PRESENT_IN_HEAD   ? "new"
                  : benchmark->presence == PRESENT_IN_BASE ? "gone"
                                                           : verdict_name(verdict));
    if (benchmark->cause) {
        buffer_append_text(out, " in ");
        describe_name(out, benchmark->cause, as_markdown, IN_TABLE);
    } else if (benchmark->unexplained) {
        buffer_append_text(out, "; ");
        describe_text(out, benchmark->unexplained, as_markdown);
    }
}

static void append_markdown_row(struct buffer *out, const struct benchmark_change *benchmark)
{
    buffer_append_text(out, "| ");
    describe_name(out, benchmark->name, true, IN_TABLE);
    buffer_append_text(out, " | ");
    append_remark(out, benchmark, true);
    for (enum side side = BASE; side < SIDES; side++) {
        buffer_append_text(out, " | ");
        append_value(out, benchmark, side, true);
    }
    buffer_append_text(out, " | ");
    append_change(out, benchmark);
    buffer_append_text(out, " |\n");
}

static size_t width_of_values(const struct comparison *comparison)
{
    size_t width = LEAST_COLUMN_WIDTH;
    array_for_each (benchmark, &comparison->benchmarks) {
        for (enum side side = BASE; side < SIDES; side++) {
            AUTO_BUFFER cell = {0};
            append_value(&cell, benchmark, side, false);
            size_t length = u8_mbsnlen((const uint8_t *)cell.data, cell.size);
            width = MAX(width, length);
        }
    }
    return width;
}

static void append_text_row(struct buffer *out, const struct benchmark_change *benchmark,
                            size_t width)
{
    AUTO_BUFFER line = {0};
    AUTO_BUFFER cell = {0};
    for (enum side side = BASE; side < SIDES; side++) {
        append_value(&cell, benchmark, side, false);
        describe_aligned(&line, buffer_text(&cell), width);
        buffer_append_byte(&line, ' ');
        cell.size = 0;
    }
    append_change(&cell, benchmark);
    buffer_printf(&line, " %-24s ", buffer_text(&cell));
    describe_name(&line, benchmark->name, false, IN_TABLE);
    buffer_append_text(&line, ": ");
    append_remark(&line, benchmark, false);
    text_append_log_line(out, buffer_text(&line));
    buffer_append_byte(out, '\n');
}

void write_benchmarks_table(const struct comparison *comparison, bool as_markdown,
                            struct buffer *out)
{
    if (!comparison->benchmarks.count)
        return;
    if (as_markdown) {
        buffer_append_text(out, "| Benchmark | Verdict | Base | Head | Change |\n"
                                "|---|---|--:|--:|--:|\n");
        array_for_each (benchmark, &comparison->benchmarks)
            append_markdown_row(out, benchmark);
    } else {
        size_t width = width_of_values(comparison);
        buffer_printf(out, "\n%*s %*s  %-24s benchmark: verdict\n", (int)width, "base", (int)width,
                      "head", "change");
        array_for_each (benchmark, &comparison->benchmarks)
            append_text_row(out, benchmark, width);
    }
    const struct benchmark_counts *counts = &comparison->benchmark_counts;
    uint64_t all = count_shared(counts) + counts->added + counts->gone;
    if (all > comparison->benchmarks.count)
        buffer_printf(out, "\n%s more benchmarks are in the job's log.\n",
                      format_count(all - comparison->benchmarks.count).text);
    buffer_append_text(out, as_markdown ? "\n" : "");
}
