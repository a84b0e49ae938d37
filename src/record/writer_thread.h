/* The recorder's second thread. It interns, names, coarsens and writes, so that the thread that
 * drains the rings never waits for a disk or for debug information. */
#ifndef FLAME_RECORD_WRITER_THREAD_H
#define FLAME_RECORD_WRITER_THREAD_H

#include "collect/collector.h"
#include "stream/writer.h"

struct writer_thread;

/* The collector's profile and namer, and the writer, are the thread's until writer_thread_stop().
 */
struct error *writer_thread_start(const struct collector *collector, struct stream_writer *writer,
                                  struct writer_thread **started);

/* Exchanges the batch for an empty one, unless the thread is still busy with the last. It waits
 * only when the batch has grown so large that memory would otherwise follow the backlog. */
void writer_thread_offer(struct writer_thread *self, struct batch *batch);

/* Ends the thread, which has then collected every batch that it took. Accepts null. */
void writer_thread_stop(struct writer_thread *self);

#endif
