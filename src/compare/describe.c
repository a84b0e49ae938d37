#include "compare/describe.h"

#include <math.h>
#include <stdio.h>

#include "base/markdown.h"
#include "base/text.h"
#include "base/units.h"

enum { LONGEST_NAME = 100, LONGEST_SENTENCE = 500, UNCHANGED_ROWS = 12 };

/* Past this, the top of an interval only says that base has too few samples. */
#define OPEN_ENDED 99.0
#define LEAST_SHOWN_SHARE 0.01
#define LEAST_SHOWN_FACTOR 0.005 /* from 1 */
#define NEARLY_ALL 0.98

static const char *const titles[] = {"Inconclusive", "Same", "Slower", "Faster"};

static struct short_text format_amount(const struct comparison *comparison, double amount)
{
    uint64_t whole = amount < (double)UINT64_MAX ? (uint64_t)round(amount) : UINT64_MAX;
    return strcmp(comparison->unit, "nanoseconds") ? format_count(whole) : format_duration(whole);
}

/* "+31% (22 to 40%)" */
static void append_change(struct buffer *out, const struct estimate *estimate)
{
    if (!estimate->base || !estimate->head) {
        buffer_append_text(out, estimate->head ? "new" : estimate->base ? "gone" : "-");
        return;
    }
    /* Adding 0 turns a negative zero into zero. */
    double low = floor(100 * estimate->low) + 0;
    buffer_printf(out, "%+.0f%% ", round(100 * estimate->change) + 0);
    if (estimate->high >= OPEN_ENDED)
        buffer_printf(out, "(%.0f%% or more)", low);
    else
        buffer_printf(out, "(%.0f to %.0f%%)", low, ceil(100 * estimate->high) + 0);
}

static void append_text(struct buffer *out, const char *text, size_t limit, bool as_markdown)
{
    (as_markdown ? markdown_text : markdown_verbatim)(out, text, limit);
}

static void append_name(struct buffer *out, const char *name, bool as_markdown,
                        enum markdown_place place)
{
    if (as_markdown)
        markdown_code(out, name, LONGEST_NAME, place);
    else
        markdown_verbatim(out, name, LONGEST_NAME);
}

static void append_amounts(struct buffer *out, const struct comparison *comparison,
                           const struct estimate *estimate, bool as_markdown)
{
    buffer_printf(out, ", %s to %s", format_amount(comparison, estimate->base).text,
                  format_amount(comparison, estimate->head).text);
    if (!strcmp(comparison->unit, "nanoseconds"))
        return;
    buffer_append_byte(out, ' ');
    append_text(out, comparison->unit, LONGEST_NAME, as_markdown);
}

static void append_finding(struct buffer *out, const struct comparison *comparison,
                           bool as_markdown)
{
    const struct function_change *first = NULL;
    size_t count = 0;
    array_for_each (function, &comparison->functions) {
        bool agrees =
            function->blamed && function_change_finding(function)->verdict == comparison->verdict;
        first = first ?: agrees ? function : NULL;
        count += agrees;
    }
    const struct estimate *estimate = first ? function_change_finding(first) : &comparison->whole;
    if (first)
        append_name(out, first->name, as_markdown, IN_PARAGRAPH);
    else
        buffer_append_text(out, "the whole run");
    if (first && estimate == &first->self)
        buffer_append_text(out, " in its own code");
    buffer_append_text(out, estimate->base && estimate->head ? " " : " is ");
    append_change(out, estimate);
    if (comparison->timed)
        buffer_append_text(out, " against the rest of its benchmark");
    else
        append_amounts(out, comparison, estimate, as_markdown);
    if (count > 1)
        buffer_printf(out, ", and %zu more", count - 1);
}

void comparison_headline(const struct comparison *comparison, bool as_markdown, struct buffer *out)
{
    buffer_printf(out, as_markdown ? "**%s:** " : "%s: ", titles[comparison->verdict]);
    if (comparison->verdict == VERDICT_SAME)
        buffer_printf(out, "a change worth %.0f%% of the run or more is ruled out",
                      fmax(ceil(100 * comparison->ruled_out), 1));
    else if (comparison->verdict == VERDICT_INCONCLUSIVE)
        append_text(out, comparison->reason, LONGEST_SENTENCE, as_markdown);
    else
        append_finding(out, comparison, as_markdown);
}

static void append_remark(struct buffer *out, const struct function_change *function,
                          bool as_markdown)
{
    if (function->moved) {
        buffer_append_text(out, "inlined or renamed");
        return;
    }
    bool stands_out = as_markdown && function->blamed;
    buffer_printf(out, stands_out ? "**%s**" : "%s",
                  verdict_name(function_change_finding(function)->verdict));
    if (function->explained_by) {
        bool shares_verdict = function->inclusive.verdict >= VERDICT_SLOWER;
        buffer_append_text(out, shares_verdict ? " with " : " but for ");
        append_name(out, function->explained_by, as_markdown, IN_TABLE);
    } else if (function->by_self) {
        buffer_append_text(out, " in its own code");
    }
    if (function->blamed && function->benchmark) {
        buffer_append_text(out, " in ");
        append_name(out, function->benchmark, as_markdown, IN_TABLE);
    }
}

static bool matters(const struct comparison *comparison, const struct estimate *time)
{
    return time->base + time->head >= LEAST_SHOWN_SHARE * comparison->whole.base;
}

static void append_self_change(struct buffer *out, const struct comparison *comparison,
                               const struct function_change *function)
{
    append_change(out,
                  matters(comparison, &function->self) ? &function->self : &(struct estimate){0});
}

static bool is_news(const struct comparison *comparison, const struct function_change *function)
{
    return function->blamed || (function->presence != PRESENT_IN_BOTH && !function->explained_by &&
                                matters(comparison, &function->inclusive));
}

static void append_summary(struct buffer *out, const struct comparison *comparison,
                           bool as_markdown)
{
    buffer_append_text(out, "In all");
    append_amounts(out, comparison, &comparison->whole, as_markdown);
    buffer_printf(out, ", from %zu run%s of base and %zu of head%s.", comparison->base_runs,
                  comparison->base_runs == 1 ? "" : "s", comparison->head_runs,
                  comparison->interleaved ? ", taken in turns" : "");
    if (comparison->timed)
        buffer_append_text(out, " The workload is timed, so only shares are compared.");
    else if (fabs(comparison->machine_factor - 1) >= LEAST_SHOWN_FACTOR)
        buffer_printf(out,
                      " Changes are measured against the rest of the code, which took %.2f times "
                      "as long (the machine factor).",
                      comparison->machine_factor);
}

static void append_log_line(struct buffer *out, struct buffer *line)
{
    text_append_log_line(out, buffer_text(line));
    buffer_append_byte(out, '\n');
    line->size = 0;
}

#define TABLE_COLUMNS "%10s %10s  %-22s %-22s "

void comparison_write_table(const struct comparison *comparison, struct buffer *out)
{
    AUTO_BUFFER line = {0};
    comparison_headline(comparison, false, &line);
    append_log_line(out, &line);
    if (comparison->functions.count)
        buffer_printf(out, "\n" TABLE_COLUMNS "function: verdict\n", "base", "head", "inclusive",
                      "self");
    size_t unchanged = 0;
    array_for_each (function, &comparison->functions) {
        const struct estimate *time = &function->inclusive;
        bool only_calls = !matters(comparison, &function->self) &&
                          time->base >= NEARLY_ALL * comparison->whole.base;
        if (!is_news(comparison, function) &&
            (!matters(comparison, time) || only_calls || ++unchanged > UNCHANGED_ROWS))
            continue;
        AUTO_BUFFER inclusive = {0};
        AUTO_BUFFER self = {0};
        append_change(&inclusive, time);
        append_self_change(&self, comparison, function);
        buffer_printf(&line, TABLE_COLUMNS, format_amount(comparison, time->base).text,
                      format_amount(comparison, time->head).text, buffer_text(&inclusive),
                      buffer_text(&self));
        append_name(&line, function->name, false, IN_TABLE);
        buffer_append_text(&line, ": ");
        append_remark(&line, function, false);
        append_log_line(out, &line);
    }
    buffer_append_byte(out, '\n');
    append_summary(&line, comparison, false);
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
    append_name(out, function->name, true, IN_TABLE);
    buffer_append_text(out, " | ");
    append_remark(out, function, true);
    buffer_printf(out, " | %s | %s | ", format_amount(comparison, function->inclusive.base).text,
                  format_amount(comparison, function->inclusive.head).text);
    append_change(out, &function->inclusive);
    buffer_append_text(out, " | ");
    append_self_change(out, comparison, function);
    buffer_append_text(out, " |\n");
}

void comparison_write_markdown(const struct comparison *comparison, size_t most_rows,
                               struct buffer *out)
{
    size_t rows = 0;
    array_for_each (function, &comparison->functions) {
        if (!is_news(comparison, function) || ++rows > most_rows)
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
    append_summary(out, comparison, true);
    array_for_each (note, &comparison->notes) {
        buffer_append_byte(out, ' ');
        markdown_text(out, *note, LONGEST_SENTENCE);
    }
    buffer_append_byte(out, '\n');
}
