/* The lines of a source file. */
#ifndef FLAME_SOURCE_SOURCE_TEXT_H
#define FLAME_SOURCE_SOURCE_TEXT_H

#include "base/array.h"
#include "base/buffer.h"

struct source_text {
    struct buffer contents;
    /* In `contents`, without their ends or a byte-order mark. Line 1 is the first item. */
    ARRAY(char *) lines;
};

/* `text` is zeroed beforehand. It has no lines after a failure. */
struct error *source_text_read(struct source_text *text, const char *path);
/* The same for `contents` that the caller has filled. */
struct error *source_text_split(struct source_text *text);
void source_text_deinit(struct source_text *text);

/* Whether these lines, counted from 1, have the last word of a function's name: "insert" of
 * "tree<int>::insert<char>". */
bool source_text_mentions(const struct source_text *text, size_t first, size_t last,
                          const char *function);

/* The number of the line with this content that is nearest to `number`, or else `number`. */
size_t source_text_nearest_line(const struct source_text *text, size_t number, const char *content);

#endif
