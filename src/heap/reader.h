/* The recorder's part of `--memory`. It unwinds the library's samples as they come, keeps the
 * ledgers, and adds their rows to the batch. It belongs to the thread that drains the rings, and
 * borrows everything that it is given. */
#ifndef FLAME_HEAP_READER_H
#define FLAME_HEAP_READER_H

#include "heap/files.h"
#include "sample/sampler.h"
#include "sample/source.h"
#include "track/tracker.h"

struct heap_reader;

/* Adds its metrics to the profile. Call it before the command starts. */
struct heap_reader *heap_reader_create(struct heap_files *files, const struct sampler *sampler,
                                       struct profile *profile, struct batch *batch);
/* Accepts null. */
void heap_reader_destroy(struct heap_reader *reader);

struct sample_source *heap_reader_source(struct heap_reader *reader);

/* The sink for all events, which passes them on to `next`, and so to the tracker. It points out the
 * library's code, and drops the page faults of processes whose allocator it sees. */
struct event_sink heap_reader_connect(struct heap_reader *reader, struct tracker *tracker,
                                      struct event_sink next);

/* After the last drain: adds the last rows, the totals and the notes to the batch. */
void heap_reader_finish(struct heap_reader *reader);
/* Sets the facts. */
void heap_reader_describe(const struct heap_reader *reader, struct profile *profile);

#endif
