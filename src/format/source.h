/* The bytes of an input, from a file or a pipe, unpacked if they are gzip or zstd. A reader looks
 * at them through a window, which it extends at the back and consumes at the front, so memory
 * follows the largest piece that it asks for. Progress is shown on a terminal. */
#ifndef FLAME_FORMAT_SOURCE_H
#define FLAME_FORMAT_SOURCE_H

#include "base/buffer.h"

#include "base/text.h"

struct source {
    const char *name; /* for messages: the path, or "standard input" */
    /* The window. source_fill() may move it. */
    const char *data;
    size_t size;
    bool ended; /* nothing follows the window */

    /* A regular file that is not packed, which may be mapped or read at any offset; else -1. */
    int plain_fd;

    /* The rest is private. */
    struct error *(*produce)(struct source *source);
    struct buffer storage;
    struct source *upstream; /* what `produce` decodes; null for the file itself */
    struct z_stream_s *inflater;
    struct ZSTD_DCtx_s *zstd;
    int fd;
    uint64_t produced, file_size;
    bool big_endian;
};

#define AUTO_SOURCE AUTO(source_close) struct source

/* "-" is standard input. Borrows `path`. Close the source even after a failure. */
struct error *source_open(struct source *source, const char *path);
/* The same over a copy of some bytes, for the fuzz targets. */
struct error *source_open_memory(struct source *source, const void *data, size_t size);
/* Accepts a zeroed source. */
void source_close(struct source *source);

/* Extends the window to at least `size` bytes, or to the end of the input. */
struct error *source_fill(struct source *source, size_t size);
/* Extends it to the end, and refuses more than `limit` bytes. */
struct error *source_fill_all(struct source *source, size_t limit);

/* `size` is at most the window's. */
static inline void source_consume(struct source *source, size_t size)
{
    source->data += size;
    source->size -= size;
}

/* From here on the input is text. Drops a byte-order mark and, if that says UTF-16, converts what
 * follows to UTF-8. */
struct error *source_start_text(struct source *source);

#endif
