/* The outer layer of a `.flame` file: its signature, then checksummed, compressed chunks. */
#ifndef FLAME_STREAM_CHUNK_H
#define FLAME_STREAM_CHUNK_H

#include "base/buffer.h"
#include "base/cursor.h"

#define STREAM_MAGIC "\211FLAME\n"
enum { STREAM_MAGIC_SIZE = sizeof STREAM_MAGIC - 1, STREAM_VERSION = 1 };

/* Reading costs one for each unpacked byte and this much for each record. A file may only cost what
 * its size allows, so a small one cannot take much memory or time. */
enum { RECORD_COST = 32 };

/* A zeroed writer stands at the start of a file. */
struct chunk_writer {
    struct buffer content; /* of the open chunk; the caller appends to it */
    uint64_t cost;         /* the caller adds that of its records */
    uint64_t file_size;
    uint32_t checksum;
    ARRAY(size_t) breaks;
};

void chunk_writer_deinit(struct chunk_writer *writer);
/* A hint that the content will be of another kind from this offset on. */
void chunk_writer_break(struct chunk_writer *writer, size_t offset);
/* Appends the open chunk to `out`, after the signature if it is the first. */
void chunk_writer_seal(struct chunk_writer *writer, struct buffer *out);

struct chunk_reader {
    struct cursor file;
    struct buffer content; /* of the latest chunk */
    size_t chunk_start;
    uint64_t cost;
    uint32_t checksum;
};

/* The reader borrows `data`. Release it even after a failure. */
struct error *chunk_reader_init(struct chunk_reader *reader, const void *data, size_t size);
void chunk_reader_deinit(struct chunk_reader *reader);
/* `*found` is false at the end of the file, and at a last chunk that is cut short. */
struct error *chunk_reader_next(struct chunk_reader *reader, bool *found);
/* Adds `count` times `cost`, or refuses the file. */
struct error *chunk_reader_charge(struct chunk_reader *reader, uint64_t count, uint64_t cost);
/* Says what is wrong with the latest chunk, and how to save those before it. */
struct error *chunk_reader_damage(const struct chunk_reader *reader, const char *fault)
    __attribute__((returns_nonnull));

#endif
