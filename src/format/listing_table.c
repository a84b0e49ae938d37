#include "format/listing_table.h"

#include <stdio.h>

#include "base/file.h"
#include "base/short_name.h"
#include "base/text.h"
#include "format/table_text.h"

enum { NUMBER_WIDTH = 7, INLINED_INDENT = 2 };

struct listing_writer {
    struct buffer *out;
    const struct call_tree *tree;
    const char **next_name; /* of the functions and inlined lines, in their order */
};

static struct short_text weight_or_dot(const struct call_tree *tree, uint64_t weight)
{
    return weight ? table_weight(tree->scale, tree->decimals, weight) : (struct short_text){"."};
}

/* Empty unless the change counts. */
static struct short_text change_text(const struct call_tree *tree, struct line_change change,
                                     uint64_t after)
{
    struct short_text text = {""};
    uint64_t size = MAX(after, change.before) - MIN(after, change.before);
    if (change.direction)
        snprintf(text.text, sizeof text.text, "%c%.30s", change.direction > 0 ? '+' : '-',
                 weight_or_dot(tree, size).text);
    return text;
}

static void append_inlined(struct listing_writer *writer, const struct listed_line *line)
{
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "%*s↳ %s", (int)(NUMBER_WIDTH + INLINED_INDENT * line->depth + 1), "",
                  *writer->next_name++);
    if (*line->path)
        buffer_printf(&text, " %s:%u", path_base_name(line->path), line->number);
    const char *code = line->text + strspn(line->text, " ");
    buffer_printf(&text, "%s%s", *code ? ": " : "", code);
    text_append_log_line(writer->out, buffer_text(&text));
}

static void append_line(struct listing_writer *writer, const struct listed_line *line,
                        const struct line_change *change)
{
    const struct call_tree *tree = writer->tree;
    struct buffer *out = writer->out;
    buffer_printf(out, "%*s %*s", WEIGHT_WIDTH, weight_or_dot(tree, line->flat).text, WEIGHT_WIDTH,
                  weight_or_dot(tree, line->cumulative).text);
    if (change)
        buffer_printf(out, " %*s %*s", WEIGHT_WIDTH,
                      line->depth ? "" : weight_or_dot(tree, change->before).text, WEIGHT_WIDTH,
                      change_text(tree, *change, line->cumulative).text);
    if (line->depth) {
        append_inlined(writer, line);
    } else if (line->number) {
        buffer_printf(out, " %*u:%s", NUMBER_WIDTH - 1, line->number, *line->text ? " " : "");
        text_append_log_line(out, line->text);
    } else {
        buffer_printf(out, " %*s (code without a line)", NUMBER_WIDTH, "");
    }
    buffer_append_byte(out, '\n');
}

static void append_lines(struct listing_writer *writer, const struct listed_function *function,
                         const struct line_change *changes)
{
    buffer_printf(writer->out, "%*s %*s", WEIGHT_WIDTH, "flat", WEIGHT_WIDTH, "cum");
    if (changes)
        buffer_printf(writer->out, " %*s %*s", WEIGHT_WIDTH, "base cum", WEIGHT_WIDTH, "change");
    buffer_append_byte(writer->out, '\n');
    int columns = (changes ? 4 : 2) * (WEIGHT_WIDTH + 1);
    uint32_t last = 0;
    for (size_t i = 0; i < function->lines.count; i++) {
        const struct listed_line *line = &function->lines.items[i];
        if (!line->depth && last && line->number > last + 1 && function->state == SOURCE_READ)
            buffer_printf(writer->out, "%*s\n", columns + NUMBER_WIDTH - 1, "...");
        last = line->depth ? last : line->number;
        append_line(writer, line, changes ? &changes[i] : NULL);
    }
}

static void append_change_notes(const struct listing_writer *writer,
                                const struct listed_change *change)
{
    if (change->elsewhere)
        buffer_printf(writer->out, "The base has %s more, on lines that are not shown.\n",
                      weight_or_dot(writer->tree, change->elsewhere).text);
    if (change->moved_from)
        buffer_printf(writer->out,
                      "Going by their weights, the lines from %u on have moved %s by %d within the "
                      "function.\n",
                      change->moved_from, change->moved_by > 0 ? "down" : "up",
                      abs(change->moved_by));
}

static void append_function(struct listing_writer *writer, const struct listed_function *function,
                            const struct line_comparison *comparison)
{
    const struct call_tree *tree = writer->tree;
    AUTO_FREE char *title =
        xasprintf("%s%s%s", *writer->next_name++, *function->path ? " in " : "", function->path);
    table_append_function(writer->out, tree, function->flat, function->cumulative, title);
    struct listed_change change = {0};
    if (comparison) {
        change = line_comparison_of(comparison, function);
        buffer_printf(writer->out, ", base cum %s%s%s",
                      table_weight(tree->scale, tree->decimals, change.whole.before).text,
                      change.whole.direction ? ", change " : "",
                      change_text(tree, change.whole, function->cumulative).text);
    }
    buffer_append_byte(writer->out, '\n');
    if (*function->path || function->lines.count > 1 || function->lines.items->number) {
        append_lines(writer, function, change.lines);
        append_change_notes(writer, &change);
    } else {
        buffer_append_text(writer->out, "The profile has no lines for it; build with -g, or name "
                                        "its debug files with --symbols.\n");
    }
    free(change.lines);
}

void listing_table_write(const struct source_listing *listing, const struct call_tree *tree,
                         const struct line_comparison *comparison, bool full_names,
                         struct buffer *out)
{
    AUTO_FREE string_list names = {0};
    array_reserve(&names, listing->functions.count);
    array_for_each (function, &listing->functions) {
        array_push(&names, function->name);
        array_for_each (line, &function->lines)
            if (line->depth)
                array_push(&names, line->name);
    }
    AUTO(string_table_deinit) struct string_table short_names;
    string_table_init(&short_names);
    if (!full_names)
        names_shorten(&names, &short_names);
    table_append_heading(out, tree, listing->total, false);
    struct listing_writer writer = {out, tree, names.items};
    array_for_each (function, &listing->functions)
        append_function(&writer, function, comparison);
}
