/* Follows events, in time order, and turns their samples and waits into a batch of stacks. It
 * belongs to one thread, as do the image set and the batch that it borrows. A sample's `metric` is
 * the id of one of the profile's. */
#ifndef FLAME_TRACK_TRACKER_H
#define FLAME_TRACK_TRACKER_H

#include "track/batch.h"

struct tracker;

struct tracker *tracker_create(const struct stack_options *options, struct image_set *images,
                               struct batch *batch);
/* Puts everything that is still held into the batch. Waits end at the latest time it was told. */
void tracker_destroy(struct tracker *tracker);

void tracker_deliver(struct tracker *tracker, const struct event *event);

struct unwound_stack {
    const struct task *task;
    const struct code_address *frames; /* root first */
    size_t depth;
    bool truncated;
};

/* For a sample that the caller keeps count of itself. Our own frames are left out. The result is
 * borrowed until the tracker is next called. */
struct unwound_stack tracker_unwind(struct tracker *tracker, const struct event *event);

/* Says that there are no more events before `time`, so that long waits and held stacks move on. */
void tracker_advance(struct tracker *tracker, uint64_t time);

/* Says how busy the calling thread has been since the last report, which decides on thinning. */
void tracker_report_load(struct tracker *tracker, unsigned busy_percent);

/* Whether the rings should be drained as often as possible. */
bool tracker_wants_fresh_samples(const struct tracker *tracker);

/* The file of an EVENT_MAP, as image/ takes it. */
struct mapped_file tracker_mapped_file(const struct event *event);

#endif
