#include "github/row_markdown.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/markdown.h"
#include "compare/describe.h"
#include "github/stored_comparison.h"
#include "http/http.h"

#define NO_BREAK_SPACE "\u00a0"

enum { LONGEST_CELL = 48 };

/* Returns whether there was any. */
static bool write_rendered(const char *markdown, struct buffer *out)
{
    buffer_append_text(out, markdown ?: "");
    return markdown;
}

/* A picture is a figure in the entry's gallery, or else an artifact of its own. */
static char *picture_url(const struct shown_row *shown, uint64_t figure, uint64_t artifact)
{
    AUTO_FREE char *url =
        run_artifact_url(shown->run, shown->entry->run, figure ? shown->entry->gallery : artifact);
    return url && figure ? xasprintf("%s#%" PRIu64, url, figure) : TAKE(url);
}

static char *difference_url(const struct shown_row *shown)
{
    const struct comment_entry *entry = shown->entry;
    return row_is_part(shown) ? NULL
                              : picture_url(shown, entry->difference_figure, entry->difference);
}

static void write_link(struct buffer *text, const char *url, struct buffer *out)
{
    if (url)
        buffer_printf(out, "[%s](%s)", buffer_text(text), url);
    else
        buffer_append_text(out, buffer_text(text));
}

/* Without a path in the repository, it is only text. */
static void write_place(const struct shown_row *shown, struct source_place place, const char *file,
                        struct buffer *out)
{
    AUTO_BUFFER text = {0};
    AUTO_BUFFER url = {0};
    AUTO_FREE char *commit = url_encode(shown->entry->commit);
    AUTO_FREE char *path = url_encode(place.path ?: "");
    markdown_text(&text, path_base_name(place.path ?: file), LONGEST_CELL);
    buffer_printf(&url, "%s/%s/blob/%s/%s", shown->run->server_url, shown->run->repository, commit,
                  path);
    if (place.line) {
        buffer_printf(&text, ":%u", place.line);
        buffer_printf(&url, "#L%u", place.line);
    }
    write_link(&text, place.path ? buffer_text(&url) : NULL, out);
}

void row_write_name(const struct table_row *row, struct buffer *out)
{
    markdown_text(out, row->name, LONGEST_ROW_NAME);
}

void row_write_linked_name(const struct shown_row *shown, struct buffer *out)
{
    AUTO_BUFFER name = {0};
    AUTO_FREE char *url =
        picture_url(shown, shown->row->figure, row_is_part(shown) ? 0 : shown->entry->graph);
    row_write_name(shown->row, &name);
    buffer_append_text(out, row_is_part(shown) ? "↳ " : "");
    write_link(&name, url, out);
}

static const char *mark_of(enum verdict verdict)
{
    return verdict == VERDICT_MORE ? "🔴 " : verdict == VERDICT_LESS ? "🟢 " : "";
}

const char *row_mark(const struct table_row *row)
{
    if (row->past_limit || row_memory_verdict(row) == VERDICT_MORE)
        return row_verdict(row) == VERDICT_LESS ? "🟡 " : mark_of(VERDICT_MORE);
    return mark_of(verdict_is_change(row_verdict(row)) ? row_verdict(row)
                                                       : row_memory_verdict(row));
}

/* Or a narrow column would put a unit on a line of its own. */
static void write_unbroken(const char *text, struct buffer *out)
{
    for (; *text; text++)
        buffer_printf(out, *text == ' ' ? NO_BREAK_SPACE : "%c", *text);
}

static void write_change_cell(const struct shown_row *shown, struct buffer *out)
{
    const struct table_row *row = shown->row;
    const struct estimate *decisive = comparison_decisive(&row->comparison);
    enum verdict verdict = row_verdict(row);
    AUTO_BUFFER text = {0};
    if (!write_rendered(row->rendered.change, &text))
        buffer_append_text(&text, row->is_compared ? verdict_name(verdict)
                                  : row->is_new    ? "new"
                                                   : "");
    if (verdict != VERDICT_INCONCLUSIVE && verdict_is_change(decisive->verdict))
        buffer_printf(&text, verdict == VERDICT_SAME ? " (%s)" : " %s",
                      format_change(decisive->change).text);
    AUTO_FREE char *url = verdict_is_change(verdict) ? difference_url(shown) : NULL;
    buffer_append_text(out, mark_of(verdict));
    write_link(&text, url, out);
}

/* "1.14 s → 2.06 s". Returns whether the comparison knows. */
static bool write_both_sides(const struct shown_row *shown, enum measure measure,
                             struct buffer *out)
{
    const struct comparison *comparison = &shown->row->comparison;
    const struct estimate *estimate =
        measure == MEASURE_COUNT ? &comparison->whole : &comparison->measures[measure];
    if (!estimate_is_known(estimate))
        return false;
    if (!shown->is_terse) {
        write_unbroken(comparison_format_amount(comparison, measure, estimate->base).text, out);
        buffer_append_text(out, NO_BREAK_SPACE "→ ");
    }
    write_unbroken(comparison_format_amount(comparison, measure, estimate->head).text, out);
    return true;
}

static void write_time(const struct shown_row *shown, enum measure measure, struct fact own,
                       struct buffer *out)
{
    if (!write_both_sides(shown, measure, out) && own.known)
        write_unbroken(format_duration(own.value).text, out);
}

static void write_wall_cell(const struct shown_row *shown, struct buffer *out)
{
    if (!write_rendered(shown->row->rendered.wall, out))
        write_time(shown, MEASURE_WALL, shown->row->wall_time, out);
}

static void write_cpu_cell(const struct shown_row *shown, struct buffer *out)
{
    if (!write_rendered(shown->row->rendered.cpu, out))
        write_time(shown, MEASURE_CPU, shown->row->cpu_time, out);
}

/* For a profile of bytes or counts, or of a time that is neither of the above. */
static void write_total_cell(const struct shown_row *shown, struct buffer *out)
{
    if (!estimate_is_known(&shown->row->comparison.measures[MEASURE_CPU]))
        write_both_sides(shown, MEASURE_COUNT, out);
}

static void write_memory_cell(const struct shown_row *shown, struct buffer *out)
{
    enum verdict verdict = shown->row->comparison.measures[MEASURE_PEAK_MEMORY].verdict;
    if (!verdict_is_change(verdict))
        return;
    write_unbroken(mark_of(verdict), out);
    write_both_sides(shown, MEASURE_PEAK_MEMORY, out);
}

static void write_hottest_cell(const struct shown_row *shown, struct buffer *out)
{
    const struct hottest_function *hottest = &shown->row->hottest_function;
    if (shown->is_terse || write_rendered(shown->row->rendered.hottest, out) || !hottest->name)
        return;
    markdown_code(out, hottest->name, LONGEST_CELL, IN_TABLE);
    buffer_printf(out, "%s %.0f%%", hottest->waits ? " waits" : "", 100 * hottest->share);
}

static void write_page_cell(const struct shown_row *shown, struct buffer *out)
{
    AUTO_FREE char *url = picture_url(shown, shown->entry->page_figure, shown->entry->page);
    if (url && !row_is_part(shown) && !shown->is_terse)
        buffer_printf(out, "[explore](%s)", url);
}

static void write_status_cell(const struct shown_row *shown, struct buffer *out)
{
    const struct comment_entry *entry = shown->entry;
    if (row_is_part(shown) ? shown->row->past_limit != NULL : comment_entry_is_past_limit(entry))
        buffer_append_text(out, entry->is_accepted ? "☑️ accepted" : "❌ past the limit");
    else if (row_is_part(shown) || write_rendered(entry->row.rendered.outcome, out))
        return;
    else if (entry->ending.cancelled)
        buffer_append_text(out, "⏹️ cancelled");
    else if (entry->ending.timed_out)
        buffer_append_text(out, "⏱️ timed out");
    else if (entry->ending.status.value)
        buffer_printf(out, "❌ exit %" PRIu64, entry->ending.status.value);
    else if (entry->ending.status.known)
        buffer_append_text(out, "✅");
}

static void write_history_cell(const struct shown_row *shown, struct buffer *out)
{
    AUTO_FREE char *url =
        picture_url(shown, shown->entry->history_figure, shown->entry->history_page);
    if (url && !row_is_part(shown))
        buffer_printf(out, "[chart](%s)", url);
}

const struct column row_columns[COLUMN_COUNT] = {
    {"Change", ":--", write_change_cell, "not compared"},
    {"Wall", "--:", write_wall_cell},
    {"CPU", "--:", write_cpu_cell},
    {"Total", "--:", write_total_cell},
    {"Peak memory", "--:", write_memory_cell},
    {"Hottest function", ":--", write_hottest_cell},
    {"Page", ":--", write_page_cell},
    {"History", ":--", write_history_cell},
    {"Status", ":--", write_status_cell},
};

static void write_causes(const struct shown_row *shown, struct buffer *out)
{
    static const char *const edits[] = {
        [EDITED_NOTHING] = "",
        [EDITED_FUNCTION] = ", in a function which this pull request changed",
        [EDITED_LINE] = ", which this pull request changed",
    };
    const struct table_row *row = shown->row;
    if (!row->causes.count)
        comparison_describe_no_cause(&row->comparison, out);
    for (size_t i = 0; i < MIN(row->causes.count, row->comparison.functions.count); i++) {
        const struct function_change *blamed = &row->comparison.functions.items[i];
        const struct row_cause *cause = &row->causes.items[i];
        buffer_append_byte(out, ' ');
        comparison_describe_cause(&row->comparison, blamed, true, out);
        if (blamed->file) {
            buffer_append_text(out, blamed->line ? ", at " : ", in ");
            write_place(shown, (struct source_place){cause->place.path, blamed->line}, blamed->file,
                        out);
        }
        buffer_printf(out, "%s.", edits[cause->edit]);
    }
}

/* A line that was named as a cause is not named again. */
static bool is_cause(const struct table_row *row, struct source_place place)
{
    array_for_each (cause, &row->causes)
        if (cause->place.line == place.line && !strcmp(cause->place.path ?: "", place.path ?: ""))
            return true;
    return false;
}

static void write_hot_lines(const struct shown_row *shown, const char *before, struct buffer *out)
{
    if (shown->row->rendered.touched)
        buffer_printf(out, "%s%s", before, shown->row->rendered.touched);
    size_t count = 0;
    array_for_each (line, &shown->row->hot_lines) {
        if (is_cause(shown->row, line->place))
            continue;
        if (count++)
            buffer_append_text(out, ", ");
        else
            buffer_printf(out, "%s✏️ Hot lines that this pull request touched: ", before);
        write_place(shown, line->place, "", out);
        buffer_printf(out, " (%.0f%%)", 100 * line->share);
    }
}

void row_write_headline(const struct shown_row *shown, struct buffer *out)
{
    AUTO_FREE char *url = difference_url(shown);
    if (!write_rendered(shown->row->rendered.headline, out)) {
        comparison_describe_whole(&shown->row->comparison, true, out);
        write_causes(shown, out);
        comparison_describe_memory(&shown->row->comparison, true, out);
    }
    if (url)
        buffer_printf(out, " · [differential graph](%s)", url);
    write_hot_lines(shown, "<br>", out);
}

void row_write_gate(const struct shown_row *shown, struct buffer *out)
{
    const struct comment_entry *entry = shown->entry;
    if (!shown->row->past_limit)
        return;
    buffer_append_text(out,
                       entry->is_accepted ? "☑️ **Accepted:** " : "❌ **The check failed:** ");
    markdown_text(out, shown->row->past_limit, LONGEST_SENTENCE);
    buffer_append_byte(out, '.');
    if (entry->accept_label) {
        buffer_append_text(out, entry->is_accepted ? " The slowdown was accepted with the label "
                                                   : " If that is intended, add the label ");
        markdown_code(out, entry->accept_label, LONGEST_ROW_NAME, IN_PARAGRAPH);
        buffer_append_text(out, entry->is_accepted ? "." : " and run the job again.");
    }
    buffer_append_text(out, "\n\n");
}

static void write_top_functions(const struct shown_row *shown, struct buffer *out)
{
    if (shown->row->top.count)
        buffer_append_text(out, "| Self | Total | Function |\n|--:|--:|:--|\n");
    array_for_each (function, &shown->row->top) {
        buffer_printf(out, "| %.1f%% | %.1f%% | ", 100 * function->self, 100 * function->total);
        markdown_code(out, function->name, LONGEST_ROW_NAME, IN_TABLE);
        if (function->place.path) {
            buffer_append_byte(out, ' ');
            write_place(shown, function->place, "", out);
        }
        buffer_append_text(out, " |\n");
    }
}

static void write_profile(const struct shown_row *shown, struct buffer *out)
{
    const struct table_row *row = shown->row;
    write_top_functions(shown, out);
    if (row->hot_path)
        buffer_printf(out, "\n```text\n%s```\n", row->hot_path);
    buffer_append_byte(out, '\n');
    markdown_text(out, row->quality ?: "", LONGEST_SENTENCE);
    buffer_append_byte(out, '\n');
    array_for_each (advice, &row->advice) {
        buffer_append_text(out, "- ⚠️ ");
        markdown_text(out, *advice, LONGEST_SENTENCE);
        buffer_append_byte(out, '\n');
    }
}

static void end_block(struct buffer *out)
{
    while (out->size >= 2 && memcmp(out->data + out->size - 2, "\n\n", 2) != 0)
        buffer_append_byte(out, '\n');
}

void row_write_details(const struct shown_row *shown, bool has_led, struct buffer *out)
{
    const struct table_row *row = shown->row;
    if (!has_led && row_has_headline(row))
        row_write_headline(shown, out);
    else if (!has_led)
        write_hot_lines(shown, "", out);
    end_block(out);
    if (!has_led)
        row_write_gate(shown, out);
    if (!write_rendered(row->rendered.changes, out) && row->is_compared)
        comparison_write_markdown(&row->comparison, MOST_CHANGED_FUNCTIONS, out);
    end_block(out);
    if (!write_rendered(row->rendered.details, out))
        write_profile(shown, out);
    end_block(out);
}
