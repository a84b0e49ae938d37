#include "compare/describe.h"

#include <math.h>
#include <unistr.h>

#include "base/text.h"
#include "compare/describe_benchmarks.h"

enum { UNCHANGED_ROWS = 12, AMOUNT_WIDTH = 10 };

/* From here on a change is given as a factor. Its interval says more of base's few samples. */
#define LARGE_CHANGE 9.0
/* An interval wider than this says nothing. */
#define WIDEST_SHOWN_INTERVAL 2.0
#define LEAST_SHOWN_SHARE 0.02
#define LEAST_SHOWN_FACTOR 0.005 /* from 1 */
#define NEARLY_ALL 0.98
#define NARROW_INTERVAL 0.05 /* gets decimals */

#define MEASURE_COLUMNS "%10s %10s  %-24s %s: %s\n"
#define CHANGE_COLUMNS "  %-24s %-24s "
#define FUNCTION_COLUMNS "%10s %10s" CHANGE_COLUMNS

void describe_change(struct buffer *out, const struct estimate *estimate)
{
    if (!estimate->base || !estimate->head) {
        buffer_append_text(out, estimate->head ? "new" : estimate->base ? "gone" : "-");
        return;
    }
    if (estimate->change >= LARGE_CHANGE) {
        buffer_printf(out, "%.0f times", 1 + estimate->change);
        return;
    }
    bool has_decimal = estimate->high - estimate->low < NARROW_INTERVAL;
    double steps = has_decimal ? 10 : 1;
    /* Adding 0 turns a negative zero into zero. */
    buffer_printf(out, "%s (%.*f to %.*f%%)", format_change(estimate->change).text, has_decimal,
                  floor(100 * steps * estimate->low) / steps + 0, has_decimal,
                  ceil(100 * steps * estimate->high) / steps + 0);
}

void describe_aligned(struct buffer *out, const char *text, size_t width)
{
    size_t length = u8_mbsnlen((const uint8_t *)text, strlen(text));
    buffer_printf(out, "%*s%s", (int)(width - MIN(width, length)), "", text);
}

static bool write_measures(const struct comparison *comparison, bool as_markdown,
                           struct buffer *out)
{
    bool any = false;
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct estimate *estimate = &comparison->measures[measure];
        /* The time that a harness chose to run for says nothing beside its figures. */
        if (!estimate_is_known(estimate) ||
            (comparison->follows_benchmarks && measure <= MEASURE_WALL))
            continue;
        if (!any && as_markdown)
            buffer_append_text(out, "| Whole run | Verdict | Base | Head | Change |\n"
                                    "|---|---|--:|--:|--:|\n");
        else if (!any)
            buffer_printf(out, "\n" MEASURE_COLUMNS, "base", "head", "change", "whole run",
                          "verdict");
        any = true;
        AUTO_BUFFER change = {0};
        describe_change(&change, estimate);
        const struct short_text base =
            comparison_format_amount(comparison, measure, estimate->base);
        const struct short_text head =
            comparison_format_amount(comparison, measure, estimate->head);
        const char *verdict = measure_verdict_name(estimate->verdict);
        const char *bold = verdict_is_change(estimate->verdict) ? "**" : "";
        if (as_markdown)
            buffer_printf(out, "| %s | %s%s%s | %s | %s | %s |\n", measure_title(measure), bold,
                          verdict, bold, base.text, head.text, buffer_text(&change));
        else
            buffer_printf(out, MEASURE_COLUMNS, base.text, head.text, buffer_text(&change),
                          measure_title(measure), verdict);
    }
    return any;
}

static void append_remark(struct buffer *out, const struct comparison *comparison,
                          const struct function_change *function, bool as_markdown)
{
    if (function->moved) {
        buffer_append_text(out, "inlined, renamed or called another way");
        return;
    }
    enum verdict verdict = function->inclusive.verdict;
    buffer_printf(
        out, as_markdown && function->blamed ? "**%s**" : "%s",
        (comparison->kind == METRIC_KIND_TIME ? verdict_name : measure_verdict_name)(verdict));
    const char *other = function->explained_by ?: function->through;
    if (other) {
        buffer_append_text(out, function->through            ? " through "
                                : verdict_is_change(verdict) ? " with "
                                : verdict == VERDICT_SAME    ? " but for "
                                                             : ", apart from ");
        describe_name(out, other, as_markdown, IN_TABLE);
    } else if (verdict_is_change(function->self.verdict)) {
        buffer_append_text(out, " in its own code");
    }
    if ((function->blamed || function->per_iteration) && function->benchmark) {
        buffer_append_text(out, function->per_iteration ? ", per iteration of " : " in ");
        describe_name(out, function->benchmark, as_markdown, IN_TABLE);
    }
}

static bool matters(const struct comparison *comparison, const struct function_change *function,
                    const struct estimate *time)
{
    double whole = function->per_iteration ? function->inclusive.base : comparison->whole.base;
    return fmax(time->base, time->head) >= LEAST_SHOWN_SHARE * whole;
}

/* A figure is left out where it would compare unlike things, or rest on a handful of samples. */
static void append_function_change(struct buffer *out, const struct comparison *comparison,
                                   const struct function_change *function,
                                   const struct estimate *time)
{
    bool is_vague = time->base && time->head && time->low <= 0 &&
                    time->high - time->low > WIDEST_SHOWN_INTERVAL;
    bool says_something = matters(comparison, function, time) && !is_vague &&
                          (!function->moved || function->presence != PRESENT_IN_BOTH);
    describe_change(out, says_something ? time : &(struct estimate){0});
}

static void append_summary(struct buffer *out, const struct comparison *comparison)
{
    size_t pairs = comparison->pairs;
    if (comparison->pairing)
        buffer_printf(out, "From %zu pair%s of runs, %s.", pairs, pairs == 1 ? "" : "s",
                      comparison->pairing == PAIRING_TOGETHER ? "together" : "in turns");
    else
        buffer_printf(out, "From %zu run%s of base and %zu of head, not paired.",
                      comparison->base_runs, comparison->base_runs == 1 ? "" : "s",
                      comparison->head_runs);
    if (comparison->follows_benchmarks)
        return;
    bool shows_factor = fabs(comparison->machine_factor - 1) >= LEAST_SHOWN_FACTOR &&
                        (!comparison->pairing ||
                         (comparison->functions.count && comparison->functions.items->blamed));
    if (comparison->timed)
        buffer_append_text(out, " The workload is timed, so only shares are compared.");
    else if (shows_factor)
        buffer_printf(out,
                      " Functions are measured against the rest of the code, which took %.2f times "
                      "as long (the machine factor).",
                      comparison->machine_factor);
}

static void append_log_line(struct buffer *out, struct buffer *line)
{
    text_append_log_line(out, buffer_text(line));
    buffer_append_byte(out, '\n');
    line->size = 0;
}

/* Profiles that were not paired say nothing that pairs which found no change have not. */
static bool shows_functions(const struct comparison *comparison)
{
    if (comparison->follows_benchmarks)
        return comparison->functions.count && comparison->functions.items->blamed;
    return comparison->functions.count && (comparison->base_runs >= comparison->pairs ||
                                           verdict_is_change(comparison->whole.verdict));
}

static void write_function_table(const struct comparison *comparison, struct buffer *out)
{
    buffer_printf(out, "\n" FUNCTION_COLUMNS "function: verdict\n", "base", "head", "inclusive",
                  "self");
    double all = 0;
    array_for_each (function, &comparison->functions)
        all = fmax(all, function->inclusive.base);
    size_t unchanged = 0;
    array_for_each (function, &comparison->functions) {
        const struct estimate *time = &function->inclusive;
        bool only_calls =
            !matters(comparison, function, &function->self) && time->base >= NEARLY_ALL * all;
        bool is_beside_the_point = comparison->follows_benchmarks && !function->per_iteration;
        if (!function->blamed && (is_beside_the_point || !matters(comparison, function, time) ||
                                  only_calls || ++unchanged > UNCHANGED_ROWS))
            continue;
        AUTO_BUFFER inclusive = {0};
        AUTO_BUFFER self = {0};
        AUTO_BUFFER line = {0};
        append_function_change(&inclusive, comparison, function, time);
        append_function_change(&self, comparison, function, &function->self);
        describe_aligned(&line, function_format_amount(comparison, function, time->base).text,
                         AMOUNT_WIDTH);
        describe_aligned(&line, function_format_amount(comparison, function, time->head).text,
                         AMOUNT_WIDTH + 1);
        buffer_printf(&line, CHANGE_COLUMNS, buffer_text(&inclusive), buffer_text(&self));
        describe_name(&line, function->name, false, IN_TABLE);
        buffer_append_text(&line, ": ");
        append_remark(&line, comparison, function, false);
        append_log_line(out, &line);
    }
}

void comparison_write_table(const struct comparison *comparison, struct buffer *out)
{
    AUTO_BUFFER line = {0};
    comparison_headline(comparison, false, &line);
    append_log_line(out, &line);
    write_benchmarks_table(comparison, false, out);
    write_measures(comparison, false, out);
    if (shows_functions(comparison))
        write_function_table(comparison, out);
    buffer_append_byte(out, '\n');
    append_summary(&line, comparison);
    append_log_line(out, &line);
    array_for_each (note, &comparison->notes) {
        buffer_append_text(&line, *note);
        append_log_line(out, &line);
    }
}

static void append_markdown_row(struct buffer *out, const struct comparison *comparison,
                                const struct function_change *function)
{
    buffer_append_text(out, "| ");
    describe_name(out, function->name, true, IN_TABLE);
    buffer_append_text(out, " | ");
    append_remark(out, comparison, function, true);
    buffer_printf(out, " | %s | %s | ",
                  function_format_amount(comparison, function, function->inclusive.base).text,
                  function_format_amount(comparison, function, function->inclusive.head).text);
    describe_change(out, &function->inclusive);
    buffer_append_text(out, " | ");
    append_function_change(out, comparison, function, &function->self);
    buffer_append_text(out, " |\n");
}

void comparison_write_markdown(const struct comparison *comparison, size_t most_rows,
                               struct buffer *out)
{
    write_benchmarks_table(comparison, true, out);
    if (write_measures(comparison, true, out))
        buffer_append_byte(out, '\n');
    size_t rows = 0;
    array_for_each (function, &comparison->functions) {
        if (!function->blamed || ++rows > most_rows)
            continue;
        if (rows == 1)
            buffer_append_text(out,
                               "| Function | Verdict | Base | Head | Total change | Self change |\n"
                               "|---|---|--:|--:|--:|--:|\n");
        append_markdown_row(out, comparison, function);
    }
    buffer_append_text(out, rows ? "\n" : "");
    if (rows > most_rows)
        buffer_printf(out, "%zu more are not shown. ", rows - most_rows);
    append_summary(out, comparison);
    array_for_each (note, &comparison->notes) {
        buffer_append_byte(out, ' ');
        describe_text(out, *note, true);
    }
    buffer_append_byte(out, '\n');
}
