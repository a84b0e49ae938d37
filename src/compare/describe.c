#include "compare/describe.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "base/markdown.h"
#include "compare/describe_benchmarks.h"

enum { LONGEST_NAME = 100, LONGEST_SENTENCE = 500 };

/* Smaller changes get a decimal. */
#define WHOLE_PERCENTS_FROM 0.095
/* The figures as measured give the change to within this, unless the machine was allowed for. */
#define ROUNDING 0.015
#define MOST 0.5
#define TOLD_AS_FACTOR_FROM 1.5

const char *measure_key(enum measure measure)
{
    static const char *const keys[] = {"cpu", "wall", "peak_memory", "allocations",
                                       "allocated_bytes"};
    return keys[measure];
}

const char *measure_title(enum measure measure)
{
    static const char *const titles[] = {"CPU time",    "wall time",       "peak memory",
                                         "allocations", "allocated bytes", "the whole run"};
    return titles[measure];
}

const char *measure_verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"inconclusive", "same", "more", "less"};
    return names[verdict];
}

const char *comparison_unit(const struct comparison *comparison, enum measure measure)
{
    const char *const units[] = {"nanoseconds", "nanoseconds", "bytes",
                                 "count",       "bytes",       comparison->unit};
    return units[measure];
}

struct short_text comparison_format_amount(const struct comparison *comparison,
                                           enum measure measure, double amount)
{
    const char *unit = comparison_unit(comparison, measure);
    uint64_t whole = amount < (double)UINT64_MAX ? (uint64_t)round(amount) : UINT64_MAX;
    return !strcmp(unit, "nanoseconds") ? format_duration(whole)
           : !strcmp(unit, "bytes")     ? format_bytes(whole)
                                        : format_count(whole);
}

struct short_text format_change(double change)
{
    struct short_text result;
    bool has_decimal = fabs(change) < WHOLE_PERCENTS_FROM;
    double steps = has_decimal ? 10 : 1;
    /* Adding 0 turns a negative zero into zero. */
    snprintf(result.text, sizeof result.text, "%+.*f%%", has_decimal,
             round(100 * steps * change) / steps + 0);
    return result;
}

void describe_name(struct buffer *out, const char *name, bool as_markdown,
                   enum markdown_place place)
{
    if (as_markdown)
        markdown_code(out, name, LONGEST_NAME, place);
    else
        markdown_verbatim(out, name, LONGEST_NAME);
}

void describe_text(struct buffer *out, const char *text, bool as_markdown)
{
    (as_markdown ? markdown_text : markdown_verbatim)(out, text, LONGEST_SENTENCE);
}

/* Times and sizes carry their unit already. */
static void append_unit(struct buffer *out, const struct comparison *comparison, bool as_markdown)
{
    if (!strcmp(comparison->unit, "nanoseconds") || !strcmp(comparison->unit, "bytes"))
        return;
    buffer_append_byte(out, ' ');
    describe_text(out, comparison->unit, as_markdown);
}

static void append_place(struct buffer *out, const char *file, uint32_t line, bool as_markdown)
{
    if (!file || !line)
        return;
    buffer_append_text(out, ", at ");
    describe_text(out, path_base_name(file), as_markdown);
    buffer_printf(out, ":%u", line);
}

/* "CPU time 1.14 s → 2.06 s (+81%)" */
static void append_measure(struct buffer *out, const struct comparison *comparison,
                           enum measure measure, bool as_markdown)
{
    const struct estimate *estimate =
        measure == MEASURE_COUNT ? &comparison->whole : &comparison->measures[measure];
    if (measure != MEASURE_COUNT)
        buffer_printf(out, "%s ", measure_title(measure));
    buffer_printf(out, "%s → %s",
                  comparison_format_amount(comparison, measure, estimate->base).text,
                  comparison_format_amount(comparison, measure, estimate->head).text);
    if (measure == MEASURE_COUNT)
        append_unit(out, comparison, as_markdown);
    bool is_corrected = fabs(estimate->head / estimate->base - 1 - estimate->change) > ROUNDING;
    buffer_printf(out, " (%s%s)", format_change(estimate->change).text,
                  is_corrected ? ", allowing for the machine's speed" : "");
}

/* ": `index_words` allocates 3.0 times as often, at changes.c:81" */
static void append_memory_cause(struct buffer *out, const struct comparison *comparison,
                                const struct memory_cause *cause, bool as_markdown)
{
    const struct estimate *amount = &cause->amount;
    buffer_append_text(out, ": ");
    describe_name(out, cause->name, as_markdown, IN_PARAGRAPH);
    bool is_count = cause->measure == MEASURE_ALLOCATIONS;
    if (is_count && amount->base && amount->head >= TOLD_AS_FACTOR_FROM * amount->base)
        buffer_printf(out, " allocates %.1f times as often", amount->head / amount->base);
    else
        buffer_printf(
            out, " %s about %s %s%s",
            cause->measure == MEASURE_PEAK_MEMORY ? "holds"
            : is_count                            ? "makes"
                                                  : "allocates",
            comparison_format_amount(comparison, cause->measure, fabs(amount->head - amount->base))
                .text,
            amount->verdict == VERDICT_MORE ? "more"
            : is_count                      ? "fewer"
                                            : "less",
            cause->measure == MEASURE_PEAK_MEMORY ? " of it" : "");
    append_place(out, cause->file, cause->line, as_markdown);
}

/* Those from `first` to `last` that changed, and that the verdict does not speak for. */
static void append_other_changes(struct buffer *out, const struct comparison *comparison,
                                 enum measure first, enum measure last, bool as_markdown)
{
    const struct estimate *decisive = comparison_decisive(comparison);
    for (enum measure measure = first; measure <= last; measure++) {
        enum verdict verdict = comparison->measures[measure].verdict;
        bool is_told = measure == comparison->decided_by ||
                       (measure <= MEASURE_WALL && verdict == decisive->verdict);
        if (!verdict_is_change(verdict) || is_told)
            continue;
        buffer_append_byte(out, ' ');
        size_t start = out->size;
        append_measure(out, comparison, measure, as_markdown);
        out->data[start] = (char)toupper(out->data[start]);
        const struct memory_cause *cause = comparison_memory_cause(comparison, measure);
        if (cause)
            append_memory_cause(out, comparison, cause, as_markdown);
        buffer_append_byte(out, '.');
    }
}

static void append_waiting(struct buffer *out, const struct comparison *comparison)
{
    const struct estimate *wall = &comparison->measures[MEASURE_WALL];
    double change = wall->change * wall->base;
    if (comparison->more_blocked / change > MOST)
        buffer_printf(out, " It sleeps or waits for input %s %s.",
                      format_duration((uint64_t)fabs(comparison->more_blocked)).text,
                      change > 0 ? "longer" : "less");
    else
        buffer_printf(out, " Its threads or processes work side by side %s.",
                      change > 0 ? "less, as with a lock" : "more");
}

/* Memory comes first where it changed and time did not. */
static bool memory_leads(const struct comparison *comparison)
{
    return comparison->kind == METRIC_KIND_TIME && !verdict_is_change(comparison->verdict) &&
           verdict_is_change(comparison_memory_verdict(comparison));
}

static void lead_with_memory(struct buffer *out, const struct comparison *comparison,
                             bool as_markdown)
{
    buffer_printf(out, as_markdown ? "**%s memory.**" : "%s memory.",
                  comparison_memory_verdict(comparison) == VERDICT_MORE ? "More" : "Less");
    append_other_changes(out, comparison, MEASURE_PEAK_MEMORY, MEASURE_ALLOCATED_BYTES,
                         as_markdown);
    buffer_append_text(out,
                       comparison->verdict ? " Time is the same: " : " Time is inconclusive. ");
}

void comparison_describe_memory(const struct comparison *comparison, bool as_markdown,
                                struct buffer *out)
{
    if (!memory_leads(comparison))
        append_other_changes(out, comparison, MEASURE_PEAK_MEMORY, MEASURE_ALLOCATED_BYTES,
                             as_markdown);
}

void comparison_describe_whole(const struct comparison *comparison, bool as_markdown,
                               struct buffer *out)
{
    static const char *const of_time[] = {"Inconclusive", "Same", "Slower", "Faster"};
    static const char *const of_amount[] = {"Inconclusive", "Same", "More", "Less"};
    if (memory_leads(comparison))
        lead_with_memory(out, comparison, as_markdown);
    else
        buffer_printf(
            out, as_markdown ? "**%s:** " : "%s: ",
            (comparison->kind == METRIC_KIND_TIME ? of_time : of_amount)[comparison->verdict]);
    if (comparison->verdict == VERDICT_INCONCLUSIVE) {
        describe_text(out, comparison->reason, as_markdown);
    } else if (comparison->follows_benchmarks) {
        describe_benchmarks(comparison, as_markdown, out);
        describe_unexplained(comparison, as_markdown, out);
    } else if (comparison->timed) {
        buffer_append_text(out, "the workload runs for a set time, and its shares shifted.");
    } else {
        append_measure(out, comparison, comparison->decided_by, as_markdown);
        buffer_append_byte(out, '.');
    }
    if (comparison->decided_by == MEASURE_WALL && verdict_is_change(comparison->verdict) &&
        comparison->waiting_changed)
        append_waiting(out, comparison);
    if (comparison->verdict == VERDICT_SAME)
        buffer_printf(out, " A change of %.0f%% or more is ruled out%s.",
                      fmax(ceil(100 * comparison->ruled_out), 1),
                      comparison->pairing || comparison->kind != METRIC_KIND_TIME
                          ? ""
                          : ", if both machines were about as fast");
    append_other_changes(out, comparison, MEASURE_CPU, MEASURE_WALL, as_markdown);
    const struct benchmark_counts *counts = &comparison->benchmark_counts;
    if (!comparison->follows_benchmarks && (counts->slower || counts->faster)) {
        buffer_append_text(out, " The harness measured ");
        describe_benchmarks(comparison, as_markdown, out);
    }
}

static void append_external_call(struct buffer *out, const char *external_call, bool as_markdown)
{
    buffer_append_text(out, " in ");
    /* "page faults" is not a name. */
    if (strchr(external_call, ' ') && !strpbrk(external_call, ":<[("))
        describe_text(out, external_call, as_markdown);
    else
        describe_name(out, external_call, as_markdown, IN_PARAGRAPH);
}

void comparison_describe_cause(const struct comparison *comparison,
                               const struct function_change *blamed, bool as_markdown,
                               struct buffer *out)
{
    describe_name(out, blamed->name, as_markdown, IN_PARAGRAPH);
    const struct estimate *finding = &blamed->finding;
    const char *more = blamed->excess > 0 ? "more" : "less";
    if (comparison->timed && !blamed->per_iteration && finding->base && finding->head) {
        buffer_printf(out, " takes %s %s against the rest of its benchmark",
                      format_change(finding->change).text + 1, more);
        return;
    }
    buffer_append_text(out, !finding->base    ? " is new and takes "
                            : !finding->head  ? " is gone, which saves "
                            : blamed->through ? " spends "
                                              : " takes ");
    buffer_append_text(out, function_format_amount(comparison, blamed, fabs(blamed->excess)).text);
    if (!blamed->per_iteration)
        append_unit(out, comparison, as_markdown);
    if (finding->base && finding->head)
        buffer_printf(out, " %s", more);
    if (blamed->through)
        append_external_call(out, blamed->through, as_markdown);
    if (blamed->per_iteration && blamed->benchmark) {
        buffer_append_text(out, " per iteration of ");
        describe_name(out, blamed->benchmark, as_markdown, IN_PARAGRAPH);
    }
}

void comparison_describe_no_cause(const struct comparison *comparison, struct buffer *out)
{
    if (verdict_is_change(comparison->verdict) && verdict_is_change(comparison->whole.verdict) &&
        !comparison->waiting_changed)
        buffer_append_text(out, " No single function stands out.");
}

static void append_first_cause(struct buffer *out, const struct comparison *comparison,
                               bool as_markdown)
{
    const struct function_change *first = comparison->functions.items;
    size_t count = 0;
    array_for_each (function, &comparison->functions)
        count += function->blamed && function->finding.verdict == first->finding.verdict;
    if (!count) {
        comparison_describe_no_cause(comparison, out);
        return;
    }
    buffer_append_byte(out, ' ');
    comparison_describe_cause(comparison, first, as_markdown, out);
    append_place(out, first->file, first->line, as_markdown);
    if (count > 1)
        buffer_printf(out, "; %zu more function%s changed too", count - 1, count > 2 ? "s" : "");
    buffer_append_byte(out, '.');
}

void comparison_headline(const struct comparison *comparison, bool as_markdown, struct buffer *out)
{
    comparison_describe_whole(comparison, as_markdown, out);
    append_first_cause(out, comparison, as_markdown);
    comparison_describe_memory(comparison, as_markdown, out);
}
