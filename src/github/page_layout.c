#include "github/page_layout.h"

#include <inttypes.h>

#include "base/markdown.h"
#include "github/entry.h"
#include "github/names.h"

/* How many of each are in plain sight. */
enum { MOST_HEADLINES = 4, MOST_OPEN_ROWS = 15, MOST_OPEN_DETAILS = 4, MOST_OPEN_PREVIEWS = 2 };
enum { MOST_NOTES = 3, LONGEST_NAME = 90, LONGEST_NOTE = 300 };

/* A column is left out if no entry has its key. */
static const struct column {
    const char *key, *title, *alignment;
} columns[] = {
    {"change", "Change", ":--"},  {"wall", "Wall", "--:"},
    {"cpu", "CPU", "--:"},        {"hottest", "Hottest function", ":--"},
    {"outcome", "Status", ":--"},
};

struct writer {
    const struct layout *layout;
    struct buffer *out;
    bool has_column[LENGTH_OF(columns)];
    size_t rows;
};

static void write_text(const struct writer *writer, const char *text)
{
    buffer_append_text(writer->out, text);
}

static void write_name(const struct writer *writer, const json_t *row)
{
    markdown_text(writer->out, field_text(row, "name"), LONGEST_NAME);
}

static const char *mark_of(const json_t *entry)
{
    if (!entry_has_changed(entry))
        return "";
    return field_is(entry, "verdict", "slower") ? "🔴 " : "🟢 ";
}

/* A picture is a figure in the entry's gallery, or else an artifact of its own. */
static char *picture_url(const struct writer *writer, const json_t *entry, uint64_t figure,
                         uint64_t artifact)
{
    AUTO_FREE char *url = run_artifact_url(writer->layout->run, field_count(entry, "run"),
                                           figure ? field_count(entry, "gallery") : artifact);
    return url && figure ? xasprintf("%s#%" PRIu64, url, figure) : TAKE(url);
}

static char *graph_url(const struct writer *writer, const json_t *entry, const json_t *row)
{
    return picture_url(writer, entry, field_count(row, "figure"), field_count(row, "graph"));
}

static char *difference_url(const struct writer *writer, const json_t *entry)
{
    return picture_url(writer, entry, field_count(entry, "difference_figure"),
                       field_count(entry, "difference"));
}

static size_t count_verdicts(const json_t *entries, const char *verdict)
{
    size_t count = 0;
    json_for_each (entry, entries)
        count += field_is(entry, "verdict", verdict);
    return count;
}

static void write_headline(const struct writer *writer, const json_t *entry)
{
    AUTO_FREE char *url = difference_url(writer, entry);
    write_text(writer, field_text(entry, "headline"));
    if (url)
        buffer_printf(writer->out, " · [differential graph](%s)", url);
}

static void write_heading(const struct writer *writer)
{
    const json_t *entries = writer->layout->entries;
    size_t all = json_array_size(entries);
    size_t slower = count_verdicts(entries, "slower");
    size_t faster = count_verdicts(entries, "faster");
    size_t same = count_verdicts(entries, "same");
    size_t compared = slower + faster + same + count_verdicts(entries, "inconclusive");
    /* Its headline says more. */
    if (all == 1 && (slower || faster))
        return;
    write_text(writer, "### 🔥 ");
    if (slower || faster) {
        buffer_printf(writer->out, "%s in %zu of %zu profiles", slower ? "Slower" : "Faster",
                      slower ?: faster, all);
        if (slower && faster)
            buffer_printf(writer->out, ", faster in %zu", faster);
    } else if (compared) {
        write_text(writer, same == all ? "No change in speed" : "No clear change in speed");
    } else {
        write_text(writer, all == 1 ? "Flame graph" : "Flame graphs");
    }
    write_text(writer, "\n\n");
}

static bool leads(const struct writer *writer, const json_t *entry)
{
    return entry_has_changed(entry) || json_array_size(writer->layout->entries) == 1;
}

static void write_leads(const struct writer *writer)
{
    for (size_t i = 0, count = 0; i < writer->layout->shown; i++) {
        const json_t *entry = json_array_get(writer->layout->entries, i);
        if (!leads(writer, entry) || !field(entry, "headline") || count++ >= MOST_HEADLINES)
            continue;
        write_text(writer, mark_of(entry));
        if (json_array_size(writer->layout->entries) > 1) {
            write_text(writer, "<b>");
            write_name(writer, entry);
            write_text(writer, "</b> · ");
        }
        write_headline(writer, entry);
        if (field(entry, "touched"))
            buffer_printf(writer->out, "<br>%s", field_text(entry, "touched"));
        write_text(writer, "\n\n");
    }
}

static void write_change(const struct writer *writer, const json_t *entry)
{
    const char *change = field(entry, "change") ? field_text(entry, "change") : "not compared";
    AUTO_FREE char *url = entry_has_changed(entry) ? difference_url(writer, entry) : NULL;
    write_text(writer, mark_of(entry));
    if (url)
        buffer_printf(writer->out, "[%s](%s)", change, url);
    else
        write_text(writer, change);
}

static void write_table_head(const struct writer *writer)
{
    write_text(writer, "|Flame graph|");
    for (size_t i = 0; i < LENGTH_OF(columns); i++)
        if (writer->has_column[i])
            buffer_printf(writer->out, "%s|", columns[i].title);
    write_text(writer, "\n|:--|");
    for (size_t i = 0; i < LENGTH_OF(columns); i++)
        if (writer->has_column[i])
            buffer_printf(writer->out, "%s|", columns[i].alignment);
    write_text(writer, "\n");
}

static void write_row(struct writer *writer, const json_t *entry, const json_t *row)
{
    AUTO_FREE char *url = graph_url(writer, entry, row);
    buffer_printf(writer->out, "|%s%s", row == entry ? "" : "↳ ", url ? "[" : "");
    write_name(writer, row);
    if (url)
        buffer_printf(writer->out, "](%s)", url);
    write_text(writer, "|");
    for (size_t i = 0; i < LENGTH_OF(columns); i++) {
        if (!writer->has_column[i])
            continue;
        if (row == entry && !strcmp(columns[i].key, "change"))
            write_change(writer, entry);
        else
            write_text(writer, field_text(row, columns[i].key));
        write_text(writer, "|");
    }
    write_text(writer, "\n");
    writer->rows++;
}

static void write_table(struct writer *writer)
{
    const struct layout *layout = writer->layout;
    json_for_each (entry, layout->entries)
        for (size_t i = 0; i < LENGTH_OF(columns); i++)
            writer->has_column[i] |= field(entry, columns[i].key) != NULL;
    write_table_head(writer);
    bool is_folded = false;
    for (size_t i = 0; i < layout->shown; i++) {
        const json_t *entry = json_array_get(layout->entries, i);
        if (!is_folded && writer->rows >= MOST_OPEN_ROWS && layout->shown - i > 1) {
            is_folded = true;
            buffer_printf(writer->out, "\n<details><summary>%zu more</summary>\n\n",
                          layout->shown - i);
            write_table_head(writer);
        }
        write_row(writer, entry, entry);
        json_for_each (part, field(entry, "parts"))
            write_row(writer, entry, part);
    }
    write_text(writer, is_folded ? "\n</details>\n\n" : "\n");
}

static void write_preview(const struct writer *writer, const json_t *entry)
{
    if (!field(entry, "preview"))
        return;
    write_text(writer, "![Flame graph of ");
    write_name(writer, entry);
    buffer_printf(writer->out, "](%s)\n\n", field_text(entry, "preview"));
}

static void write_block(const struct writer *writer, const json_t *row, const char *key)
{
    if (field(row, key))
        buffer_printf(writer->out, "%s\n\n", field_text(row, key));
}

static void write_details(const struct writer *writer, const json_t *row, bool has_preview)
{
    if (!field(row, "details"))
        return;
    bool has_led = leads(writer, row) && field(row, "headline");
    write_text(writer, "<details><summary>Where the time goes in <b>");
    write_name(writer, row);
    write_text(writer, "</b></summary>\n\n");
    if (field(row, "headline") && !has_led) {
        write_headline(writer, row);
        write_text(writer, "\n\n");
    }
    write_block(writer, row, "changes");
    if (!has_led)
        write_block(writer, row, "touched");
    if (has_preview)
        write_preview(writer, row);
    write_block(writer, row, "details");
    write_text(writer, "</details>\n\n");
}

static void write_all_details(const struct writer *writer)
{
    const struct layout *layout = writer->layout;
    bool shows_previews = layout->shown <= MOST_OPEN_PREVIEWS;
    bool is_folded =
        writer->rows > MOST_OPEN_DETAILS && field(json_array_get(layout->entries, 0), "details");
    for (size_t i = 0; shows_previews && i < layout->shown; i++)
        write_preview(writer, json_array_get(layout->entries, i));
    write_text(writer,
               is_folded ? "<details><summary>Details of each</summary><blockquote>\n\n" : "");
    for (size_t i = 0; i < layout->shown; i++) {
        const json_t *entry = json_array_get(layout->entries, i);
        write_details(writer, entry, !shows_previews);
        json_for_each (part, field(entry, "parts"))
            write_details(writer, part, false);
    }
    write_text(writer, is_folded ? "</blockquote></details>\n\n" : "");
}

static void write_footer(const struct writer *writer)
{
    const struct layout *layout = writer->layout;
    const struct run *run = layout->run;
    json_auto_t *notes = json_object();
    write_text(writer, "<sub>");
    for (size_t i = 0; i < layout->shown; i++) {
        const char *note = field_text(json_array_get(layout->entries, i), "note");
        if (*note && json_object_size(notes) < MOST_NOTES && !json_object_get(notes, note)) {
            field_set_flag(notes, note, true);
            markdown_text(writer->out, note, LONGEST_NOTE);
            write_text(writer, " ");
        }
    }
    if (layout->shown < json_array_size(layout->entries))
        buffer_printf(writer->out, "%zu more rows did not fit. ",
                      json_array_size(layout->entries) - layout->shown);
    if (layout->is_abridged)
        write_text(writer, "Each job's summary has its details. ");
    write_text(writer, "From [");
    markdown_text(writer->out, run->workflow, LONGEST_NAME);
    buffer_printf(writer->out, "](%s/%s/actions/runs/%" PRIu64 ") at ", run->server_url,
                  run->repository, run->id);
    const char *commit =
        json_string_value(field(run->event, "pull_request.head.sha")) ?: run->commit;
    buffer_printf(writer->out, "`%.*s`.</sub>\n",
                  (int)MIN(strspn(commit, HEXADECIMAL_DIGITS), SHORT_COMMIT), commit);
}

void page_lay_out(const struct layout *layout, struct buffer *out)
{
    struct writer writer = {layout, out};
    write_heading(&writer);
    write_leads(&writer);
    write_table(&writer);
    write_all_details(&writer);
    write_footer(&writer);
}
