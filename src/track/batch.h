/* Finished stacks on their way from the tracker to the collector, which may be on another thread.
 * A stack is given as its difference from the last one of its lane, so a deep stack that hardly
 * changes costs little to queue and to intern. */
#ifndef FLAME_TRACK_BATCH_H
#define FLAME_TRACK_BATCH_H

#include "profile/profile.h"
#include "stacks/stacks.h"

struct lane_step {
    struct code_address code;
    stack_id stack; /* from the root up to and including this frame */
};

/* One thread, for as long as it keeps its name and program. The tracker creates it and then only
 * passes it on; the collector uses the rest, and destroys it when a batch says that it has ended.
 */
struct lane {
    uint32_t pid, tid;
    char *name, *executable, *command;

    ARRAY(struct lane_step) path; /* the last stack, root first */
    thread_id thread;             /* 0 until it is interned */
    uint32_t generation;          /* of the profile, when the ids were taken */
};

struct batch_sample {
    struct lane *lane;
    uint64_t time, total;
    metric_id metric;
    uint32_t count;
    uint32_t kept_frames; /* of the lane's last stack, from the root */
    uint32_t new_frames;  /* the next so many of the batch's frames */
    bool truncated;
};

/* A zeroed batch is empty. */
struct batch {
    ARRAY(struct batch_sample) samples;
    ARRAY(struct code_address) frames;
    ARRAY(struct lane *) ended_lanes;
    ARRAY(char *) notes;
    struct buffer raw_events;
    uint64_t tallies[FACT_COUNT]; /* to add to the profile's facts */
};

/* Empties it, keeping its memory. */
void batch_clear(struct batch *batch);
void batch_deinit(struct batch *batch);

size_t batch_size(const struct batch *batch);

/* Adds a note for the profile, unless the batch has it already. */
void batch_note(struct batch *batch, const char *format, ...) PRINTF_LIKE(2);

#endif
