/* Nearly all of `perf script` text is the lines of call chains, and most of them have been seen
 * before. A batch gives those of a whole window their ids at once: a chain usually ends in the same
 * lines as the one before, and the look-ups of the others can wait for memory together. */
#ifndef FLAME_FORMAT_PERF_SCRIPT_BATCH_H
#define FLAME_FORMAT_PERF_SCRIPT_BATCH_H

#include "format/line_reader.h"

struct batch_line {
    struct span text;
    string_id id;      /* 0 for a line that is not of a call chain */
    uint32_t distance; /* back to an equal line; 0 if none is known */
};

/* A zeroed batch is empty. */
struct line_batch {
    ARRAY(struct batch_line) lines;
    /* Those that must be looked up. */
    ARRAY(struct interned_string) unknown;
    ARRAY(string_id) ids;
};

void line_batch_deinit(struct line_batch *batch);

/* Replaces the batch by the whole lines in the reader's window, which it borrows and does not step
 * over. The ids are in `texts`. */
void line_batch_fill(struct line_batch *batch, const struct line_reader *reader,
                     struct string_table *texts);

#endif
