/* The first stop of live events. It does what cannot wait, while the processes are still there, and
 * sends the events on: to the tracker, or to a spool for unwinding later. It belongs to the thread
 * that drains the rings. */
#ifndef FLAME_RECORD_INTAKE_H
#define FLAME_RECORD_INTAKE_H

#include "collect/batch.h"
#include "record/record.h"

struct intake;

struct intake *intake_create(const struct record_options *options, struct image_set *images,
                             struct batch *batch, uint64_t start_time);
/* Accepts null. */
void intake_destroy(struct intake *intake);

struct event_sink intake_sink(struct intake *intake);

/* Call after each drain: every event before `time` has been delivered. */
void intake_advance(struct intake *intake, uint64_t time);

/* How long the next drain may wait for a ring to fill. */
uint64_t intake_patience(const struct intake *intake);

/* Works off what is still held, a slice at a time; true once all of it is in the batch. */
bool intake_finish(struct intake *intake, uint64_t end_time);

#endif
