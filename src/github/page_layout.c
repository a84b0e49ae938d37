#include "github/page_layout.h"

#include <inttypes.h>

#include "base/markdown.h"
#include "compare/describe.h"
#include "github/names.h"
#include "github/row_markdown.h"

/* How many of each are in plain sight. */
enum { MOST_LEADS = 4, MOST_OPEN_ROWS = 15, MOST_OPEN_DETAILS = 4, MOST_OPEN_PREVIEWS = 2 };
enum { MOST_NOTES = 3, MOST_REMEDIES = 2 };

struct line {
    struct shown_row shown;
    bool leads; /* its headline is at the top */
};

struct writer {
    const struct layout *layout;
    struct buffer *out;
    ARRAY(struct line) lines; /* of the table */
    bool has_column[COLUMN_COUNT];
};

static void write_text(const struct writer *writer, const char *text)
{
    buffer_append_text(writer->out, text);
}

static void write_sentence(const struct writer *writer, const char *sentence)
{
    if (!sentence)
        return;
    markdown_text(writer->out, sentence, LONGEST_SENTENCE);
    write_text(writer, " ");
}

static bool is_part(const struct line *line)
{
    return row_is_part(&line->shown);
}

static bool is_alone(const struct writer *writer)
{
    return writer->layout->entries.count == 1;
}

/* A part leads only with what its entry's headline does not tell. */
static bool deserves_lead(const struct writer *writer, const struct line *line)
{
    const struct table_row *row = line->shown.row;
    if (!row_has_headline(row))
        return false;
    if (!is_part(line))
        return row_has_news(row) || is_alone(writer);
    return row->past_limit ||
           (row_has_news(row) && row_verdict(row) != row_verdict(&line->shown.entry->row));
}

static void list_lines(struct writer *writer)
{
    const struct layout *layout = writer->layout;
    for (size_t i = 0; i < layout->shown; i++) {
        const struct comment_entry *entry = &layout->entries.items[i];
        bool is_terse = i >= layout->with_all_cells;
        array_push(&writer->lines, {{layout->run, entry, &entry->row, is_terse}});
        array_for_each (part, &entry->parts)
            array_push(&writer->lines, {{layout->run, entry, part, is_terse}});
    }
    size_t count = 0;
    array_for_each (line, &writer->lines)
        line->leads = deserves_lead(writer, line) && count++ < MOST_LEADS;
}

struct tally {
    size_t verdicts[VERDICT_LESS + 1];
    size_t compared, with_news, larger, failed;
};

static struct tally tally_entries(const comment_entry_list *entries)
{
    struct tally tally = {0};
    array_for_each (entry, entries) {
        tally.verdicts[row_verdict(&entry->row)]++;
        tally.compared += row_was_compared(&entry->row);
        tally.with_news += comment_entry_has_news(entry);
        tally.larger += row_memory_verdict(&entry->row) == VERDICT_MORE;
        tally.failed += comment_entry_fails_gate(entry);
    }
    return tally;
}

static void write_heading(const struct writer *writer)
{
    size_t all = writer->layout->entries.count;
    const struct tally tally = tally_entries(&writer->layout->entries);
    size_t slower = tally.verdicts[VERDICT_MORE];
    size_t faster = tally.verdicts[VERDICT_LESS];
    /* Its headline says more. */
    if (is_alone(writer) && tally.with_news)
        return;
    write_text(writer, "### 🔥 ");
    if (slower || faster) {
        buffer_printf(writer->out, "%s in %zu of %zu profiles", slower ? "Slower" : "Faster",
                      slower ?: faster, all);
        if (slower && faster)
            buffer_printf(writer->out, ", faster in %zu", faster);
    } else if (tally.compared) {
        write_text(writer, tally.verdicts[VERDICT_SAME] == all ? "No change in speed"
                                                               : "No clear change in speed");
        write_text(writer, tally.with_news > tally.larger ? " overall" : "");
    } else {
        write_text(writer, all == 1 ? "Flame graph" : "Flame graphs");
    }
    if (tally.larger)
        buffer_printf(writer->out, ", more memory in %zu", tally.larger);
    if (tally.failed)
        buffer_printf(writer->out, ", %zu past the limit", tally.failed);
    write_text(writer, "\n\n");
}

static void write_lead(const struct writer *writer, const struct line *line)
{
    write_text(writer, row_mark(line->shown.row));
    if (!is_alone(writer) || is_part(line)) {
        write_text(writer, "<b>");
        row_write_name(line->shown.row, writer->out);
        write_text(writer, "</b> · ");
    }
    row_write_headline(&line->shown, writer->out);
    write_text(writer, "\n\n");
    row_write_gate(&line->shown, writer->out);
    if (!is_part(line) && line->shown.entry->parts_note) {
        markdown_text(writer->out, line->shown.entry->parts_note, LONGEST_SENTENCE);
        write_text(writer, "\n\n");
    }
}

/* Returns whether `text` is new to the set `seen`, and there is room for it. */
static bool take_once(json_t *seen, const char *text, size_t most)
{
    if (!text || !*text || json_object_size(seen) == most || json_object_get(seen, text))
        return false;
    json_field_set_flag(seen, text, true);
    return true;
}

static size_t count_reason(const struct writer *writer, const char *reason)
{
    size_t count = 0;
    array_for_each (line, &writer->lines)
        count += !strcmp(line->shown.row->comparison.reason ?: "", reason);
    return count;
}

/* A row that leads has its remedy in its headline. */
static void write_remedies(const struct writer *writer)
{
    json_auto_t *seen = json_object();
    array_for_each (line, &writer->lines) {
        const struct table_row *row = line->shown.row;
        bool follows_entry =
            is_part(line) && row_verdict(&line->shown.entry->row) == VERDICT_INCONCLUSIVE;
        if (row_verdict(row) != VERDICT_INCONCLUSIVE || follows_entry ||
            !take_once(seen, row->comparison.reason, MOST_REMEDIES) || line->leads)
            continue;
        write_text(writer, "<b>");
        row_write_name(row, writer->out);
        write_text(writer, "</b>");
        size_t others = count_reason(writer, row->comparison.reason) - 1;
        if (others)
            buffer_printf(writer->out, " and %zu more", others);
        write_text(writer, " · ");
        comparison_describe_whole(&row->comparison, true, writer->out);
        write_text(writer, "\n\n");
    }
}

static void write_history_notes(const struct writer *writer)
{
    const struct run *run = writer->layout->run;
    size_t count = 0;
    array_for_each (line, &writer->lines) {
        const struct comment_entry *entry = line->shown.entry;
        if (is_part(line) || !entry->history_note || count++ >= MOST_NOTES)
            continue;
        write_text(writer, "📈 ");
        if (!is_alone(writer)) {
            write_text(writer, "<b>");
            row_write_name(line->shown.row, writer->out);
            write_text(writer, "</b> · ");
        }
        write_sentence(writer, entry->history_note);
        if (entry->step_commit)
            buffer_printf(writer->out, "· [the commit](%s/%s/commit/%.*s)", run->server_url,
                          run->repository, (int)strspn(entry->step_commit, HEXADECIMAL_DIGITS),
                          entry->step_commit);
        write_text(writer, "\n\n");
    }
    if (count > MOST_NOTES)
        buffer_printf(writer->out, "📈 The histories of %zu more rows have such news.\n\n",
                      count - MOST_NOTES);
}

static void write_table_head(const struct writer *writer)
{
    write_text(writer, "|Flame graph|");
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (writer->has_column[i])
            buffer_printf(writer->out, "%s|", row_columns[i].title);
    write_text(writer, "\n|:--|");
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (writer->has_column[i])
            buffer_printf(writer->out, "%s|", row_columns[i].alignment);
    write_text(writer, "\n");
}

static void write_row(const struct writer *writer, const struct line *line)
{
    write_text(writer, "|");
    row_write_linked_name(&line->shown, writer->out);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        if (!writer->has_column[i])
            continue;
        write_text(writer, "|");
        size_t start = writer->out->size;
        row_columns[i].write(&line->shown, writer->out);
        if (writer->out->size == start && !is_part(line))
            write_text(writer, row_columns[i].otherwise ?: "");
    }
    write_text(writer, "|\n");
}

/* A column is left out if no row has anything to say in it. */
static void choose_columns(struct writer *writer)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        AUTO_BUFFER cell = {0};
        for (size_t line = 0; line < writer->lines.count && !cell.size; line++)
            row_columns[i].write(&writer->lines.items[line].shown, &cell);
        writer->has_column[i] = cell.size;
    }
}

static void write_table(const struct writer *writer)
{
    write_table_head(writer);
    size_t entries_left = writer->layout->shown;
    bool is_folded = false;
    array_for_each (line, &writer->lines) {
        if (!is_folded && !is_part(line) && line - writer->lines.items >= MOST_OPEN_ROWS &&
            entries_left > 1) {
            is_folded = true;
            buffer_printf(writer->out, "\n<details><summary>%zu more</summary>\n\n", entries_left);
            write_table_head(writer);
        }
        write_row(writer, line);
        entries_left -= !is_part(line);
    }
    write_text(writer, is_folded ? "\n</details>\n\n" : "\n");
}

static void write_preview(const struct writer *writer, const struct line *line)
{
    if (is_part(line) || !line->shown.entry->preview)
        return;
    write_text(writer, "![Flame graph of ");
    row_write_name(line->shown.row, writer->out);
    buffer_printf(writer->out, "](%s)\n\n", line->shown.entry->preview);
}

static bool has_details(const struct line *line)
{
    return line->shown.row->quality || line->shown.row->rendered.details;
}

static void write_details(const struct writer *writer, const struct line *line, bool has_preview)
{
    if (!has_details(line))
        return;
    write_text(writer, "<details><summary>Where the time goes in <b>");
    row_write_name(line->shown.row, writer->out);
    write_text(writer, "</b></summary>\n\n");
    if (has_preview)
        write_preview(writer, line);
    row_write_details(&line->shown, line->leads, writer->out);
    if (!is_part(line) && !is_alone(writer)) {
        write_sentence(writer, line->shown.entry->pairing_choice);
        write_sentence(writer, line->leads ? NULL : line->shown.entry->parts_note);
    }
    write_text(writer, "\n\n</details>\n\n");
}

static void write_all_details(const struct writer *writer)
{
    bool shows_previews = writer->layout->shown <= MOST_OPEN_PREVIEWS;
    bool is_folded = writer->lines.count > MOST_OPEN_DETAILS && has_details(writer->lines.items);
    array_for_each (line, &writer->lines)
        if (shows_previews)
            write_preview(writer, line);
    write_text(writer,
               is_folded ? "<details><summary>Details of each</summary><blockquote>\n\n" : "");
    array_for_each (line, &writer->lines)
        write_details(writer, line, !shows_previews);
    write_text(writer, is_folded ? "</blockquote></details>\n\n" : "");
}

/* Of several entries, the details of each say how its runs were paired, and why. */
static void write_pairing(const struct writer *writer, enum pairing pairing, const char *words)
{
    size_t fewest = SIZE_MAX;
    size_t most = 0;
    array_for_each (entry, &writer->layout->entries) {
        if (entry->row.comparison.pairing == pairing) {
            fewest = MIN(fewest, entry->row.comparison.pairs);
            most = MAX(most, entry->row.comparison.pairs);
        }
    }
    if (!most)
        return;
    write_text(writer, "Measured in ");
    if (fewest < most)
        buffer_printf(writer->out, "%zu to ", fewest);
    buffer_printf(writer->out, "%zu pair%s of runs", most, most == 1 ? "" : "s");
    const char *choice = is_alone(writer) ? writer->layout->entries.items[0].pairing_choice : NULL;
    buffer_printf(writer->out, choice ? ". " : ", %s. ", words);
    write_sentence(writer, choice);
}

static void write_footer(const struct writer *writer)
{
    const struct layout *layout = writer->layout;
    const struct run *run = layout->run;
    json_auto_t *notes = json_object();
    write_text(writer, "<sub>");
    array_for_each (line, &writer->lines)
        if (take_once(notes, line->shown.entry->note, MOST_NOTES))
            write_sentence(writer, line->shown.entry->note);
    write_pairing(writer, PAIRING_TOGETHER, "side by side on one CPU");
    write_pairing(writer, PAIRING_TURNS, "taken in turns");
    if (layout->shown < layout->entries.count)
        buffer_printf(writer->out, "%zu more rows did not fit. ",
                      layout->entries.count - layout->shown);
    if (layout->is_abridged)
        write_text(writer, "Each job's summary has its details. ");
    write_text(writer, "From [");
    markdown_text(writer->out, run->workflow, LONGEST_ROW_NAME);
    buffer_printf(writer->out, "](%s/%s/actions/runs/%" PRIu64 ") at ", run->server_url,
                  run->repository, run->id);
    const char *commit =
        json_string_value(json_field(run->event, "pull_request.head.sha")) ?: run->commit;
    buffer_printf(writer->out, "`%.*s`.</sub>\n",
                  (int)MIN(strspn(commit, HEXADECIMAL_DIGITS), SHORT_COMMIT), commit);
}

void page_lay_out(const struct layout *layout, struct buffer *out)
{
    struct writer writer = {layout, out};
    list_lines(&writer);
    choose_columns(&writer);
    write_heading(&writer);
    array_for_each (line, &writer.lines)
        if (line->leads)
            write_lead(&writer, line);
    write_table(&writer);
    write_history_notes(&writer);
    write_remedies(&writer);
    write_all_details(&writer);
    write_footer(&writer);
    free(writer.lines.items);
}
