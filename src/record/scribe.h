/* The recorder's second thread. It interns, names, coarsens and writes, so that the thread that
 * drains the rings never waits for a disk or for debug information. */
#ifndef FLAME_RECORD_SCRIBE_H
#define FLAME_RECORD_SCRIBE_H

#include "collect/collector.h"
#include "stream/writer.h"

struct scribe;

/* The collector's profile and namer, and the writer, are the thread's until scribe_stop(). */
struct error *scribe_start(const struct collector *collector, struct stream_writer *writer,
                           struct scribe **scribe);

/* Exchanges the batch for an empty one, unless the thread is still busy with the last. It waits
 * only when the batch has grown so large that memory would otherwise follow the backlog. */
void scribe_offer(struct scribe *scribe, struct batch *batch);

/* Ends the thread, which has then collected every batch that it took. Accepts null. */
void scribe_stop(struct scribe *scribe);

#endif
