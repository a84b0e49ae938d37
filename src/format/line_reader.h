/* The lines of a text input, and an account of those that could not be read. */
#ifndef FLAME_FORMAT_LINE_READER_H
#define FLAME_FORMAT_LINE_READER_H

#include "format/source.h"
#include "format/span.h"

struct line_reader {
    struct source *source;
    char terminator;
    uint64_t number;     /* of the last line, from 1 */
    struct error *error; /* why line_reader_next() stopped early */

    uint64_t skipped, first_skipped;
    const char *first_reason;
};

/* Steps over the blank lines and comments at the start. The source's window then holds enough of
 * what follows to tell the format by. */
struct error *line_reader_start(struct line_reader *lines, struct source *source);

/* The next line, without its terminator but with any carriage return; valid until the next call.
 * False at the end, or with `error` set, which the caller then owns. */
bool line_reader_next(struct line_reader *lines, struct span *line);

/* Files that were joined with `cat` have a byte-order mark where each began. line_reader_next()
 * drops those at the start of a line. */
static inline struct span line_without_mark(struct span line)
{
    while (span_drop_prefix(&line, BYTE_ORDER_MARK))
        continue;
    return line;
}

/* What has been read beyond the last line. It may end in the middle of one. */
static inline struct span line_reader_window(const struct line_reader *lines)
{
    return (struct span){lines->source->data, lines->source->data + lines->source->size};
}

/* Steps over the next line, which the caller has found whole in the window. */
static inline void line_reader_step(struct line_reader *lines, size_t length)
{
    source_consume(lines->source, length + 1);
    lines->number++;
}

/* Takes the first line off some text that has been read already. */
static inline bool line_reader_split(const struct line_reader *lines, struct span *text,
                                     struct span *line)
{
    if (span_is_empty(*text))
        return false;
    const char *end = memchr(text->start, lines->terminator, span_length(*text));
    *line = (struct span){text->start, end ?: text->end};
    text->start = end ? end + 1 : text->end;
    return true;
}

/* Counts the last line as unreadable. `reason` is a literal: "has no count". */
void line_reader_skip(struct line_reader *lines, const char *reason);

/* Adds the file and line to an error; passes null through. */
struct error *line_reader_place(const struct line_reader *lines, struct error *error);

/* Warns once of the skipped lines. If they are more than the `readable` ones, it is an error that
 * says what was expected. */
struct error *line_reader_finish(const struct line_reader *lines, uint64_t readable);

#endif
