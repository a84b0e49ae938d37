#include "format/perf_script_batch.h"

#include "format/perf_script_line.h"

enum { MOST_LINES = 512 }; /* what they need stays in the cache until they are read */

/* Part of a batch's lines. */
struct chain {
    size_t start, end;
};

void line_batch_deinit(struct line_batch *batch)
{
    free(batch->lines.items);
    free(batch->unknown.items);
    free(batch->ids.items);
}

static bool are_equal(struct span a, struct span b)
{
    return span_length(a) == span_length(b) && !memcmp(a.start, b.start, span_length(a));
}

static void add_chain(struct line_batch *batch, struct chain chain, struct chain previous)
{
    struct batch_line *lines = batch->lines.items;
    while (chain.start < chain.end && previous.start < previous.end &&
           are_equal(lines[chain.end - 1].text, lines[previous.end - 1].text)) {
        lines[chain.end - 1].distance = (uint32_t)(chain.end - previous.end);
        chain.end--;
        previous.end--;
    }
    for (size_t i = chain.start; i < chain.end; i++)
        array_push(&batch->unknown, {lines[i].text.start, span_length(lines[i].text)});
}

/* Marks the lines of chains with an id of 1, until they are looked up. */
static void split_lines(struct line_batch *batch, const struct line_reader *reader)
{
    struct span window = line_reader_window(reader);
    struct chain previous = {0};
    struct chain chain = {0};
    for (struct span line; batch->lines.count < MOST_LINES &&
                           line_reader_split(reader, &window, &line) && line.end < window.end;) {
        bool is_of_chain = perf_script_is_chain_line(line);
        array_push(&batch->lines, {line, is_of_chain});
        if (is_of_chain) {
            chain.end++;
            continue;
        }
        if (chain.start < chain.end) {
            add_chain(batch, chain, previous);
            previous = chain;
        }
        chain.start = chain.end = batch->lines.count;
    }
    add_chain(batch, chain, previous);
}

void line_batch_fill(struct line_batch *batch, const struct line_reader *reader,
                     struct string_table *texts)
{
    batch->lines.count = batch->unknown.count = 0;
    split_lines(batch, reader);
    string_id *ids = array_reserve(&batch->ids, batch->unknown.count);
    string_table_intern_all(texts, batch->unknown.items, batch->unknown.count, ids);
    array_for_each (line, &batch->lines)
        if (line->id)
            line->id = line->distance ? (line - line->distance)->id : *ids++;
}
