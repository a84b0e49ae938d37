/* Takes the live events. It does what cannot wait, while the processes are still there, and
 * sends the events on: to the tracker, or to a spool for unwinding later. It belongs to the thread
 * that drains the rings. */
#ifndef FLAME_RECORD_DISPATCHER_H
#define FLAME_RECORD_DISPATCHER_H

#include "record/record.h"
#include "track/tracker.h"

struct dispatcher;

struct dispatcher *dispatcher_create(const struct record_options *options, struct image_set *images,
                                     struct batch *batch, uint64_t start_time);
/* Accepts null. Call it when the command has ended, as it removes what --jit left behind. */
void dispatcher_destroy(struct dispatcher *dispatcher);

struct event_sink dispatcher_sink(struct dispatcher *dispatcher);
/* Valid until dispatcher_finish() has returned true. */
struct tracker *dispatcher_tracker(const struct dispatcher *dispatcher);

/* Call after each drain: every event before `time` has been delivered. */
void dispatcher_advance(struct dispatcher *dispatcher, uint64_t time);

/* How long the next drain may wait for a ring to fill. */
uint64_t dispatcher_poll_timeout(const struct dispatcher *dispatcher);

/* Call between slices when the job is being cancelled. It thins the spool's samples as much as it
 * takes to reach the last of them in time; all of them still count. */
void dispatcher_hurry(struct dispatcher *dispatcher);

/* Works off what is still held, a slice at a time; true once all of it is in the batch. */
bool dispatcher_finish(struct dispatcher *dispatcher, uint64_t end_time);

#endif
