/* One field of many records, as a run of small numbers that compresses well. */
#ifndef FLAME_STREAM_COLUMN_H
#define FLAME_STREAM_COLUMN_H

#include "base/buffer.h"
#include "base/cursor.h"

/* These numbers are stored in files. */
enum coding {
    CODING_PLAIN,
    CODING_DELTA, /* for values near the one before */
    CODING_FRESH, /* for ids, where new ones appear in order and old ones anywhere */
    CODING_COUNT
};

/* CODING_FRESH takes values of up to 63 bits. */
void column_encode(struct buffer *out, enum coding coding, const uint64_t *values, size_t count);

struct column_reader {
    struct cursor numbers; /* `failed` says that the column is malformed */
    uint64_t coding, unit, last;
};

/* Takes the next column of a section. Past the last one, it gives a column of zeros. */
struct column_reader column_open(struct cursor *section);
uint64_t column_next(struct column_reader *column);

/* Between two's complement and 0, -1, 1, -2, ... counted as 0, 1, 2, 3, ... */
static inline uint64_t zigzag_encode(uint64_t value)
{
    return value << 1 ^ -(value >> 63);
}

static inline uint64_t zigzag_decode(uint64_t number)
{
    return number >> 1 ^ -(number & 1);
}

#endif
