/* Writes a `.flame` file (docs/file-format.md), whole or while it is being recorded. The file is
 * valid after every write and never larger than its bound. */
#ifndef FLAME_STREAM_WRITER_H
#define FLAME_STREAM_WRITER_H

#include "profile/profile.h"

enum { STREAM_SMALLEST_BOUND = 16 << 10, STREAM_DEFAULT_BOUND = 16 << 20 };

/* Appends the whole profile as a file, with no bound. */
void stream_encode(const struct profile *profile, struct buffer *out);

struct stream_writer;

/* Touches no file until the first flush. */
struct stream_writer *stream_writer_create(const char *path, uint64_t max_size);
void stream_writer_destroy(struct stream_writer *writer);

/* Writes what the profile gained since the last flush: records, moments, names of old locations,
 * module flags, facts, notes, raw events. Samples must have come through profile_add_at().
 *
 * Where the file or the profile's memory would pass the bound, the profile is coarsened in place
 * (its `generation` changes) and the file replaced atomically. That happens even if the file cannot
 * be written; the next flush then tries to write it whole. */
struct error *stream_writer_flush(struct stream_writer *writer, struct profile *profile);

/* Coarsens the profile in place if its tables have outgrown their budget (base/budget.h), and
 * touches no file. Call it after every sample: deep stacks that vary fill the budget several times
 * a second. */
void stream_writer_bound_memory(struct stream_writer *writer, struct profile *profile);

/* The last flush. It also writes the file again if its path has gone. */
struct error *stream_writer_finish(struct stream_writer *writer, struct profile *profile);

#endif
