/* Decides when to take a snapshot of a running thread's stack, so that all threads together stay
 * within a few percent of a core and a fixed amount of memory. A thread is "deep" from its first
 * cut sample until its snapshots are forgotten. */
#ifndef FLAME_STACKS_LIVE_STACK_H
#define FLAME_STACKS_LIVE_STACK_H

#include "stacks/sample_frames.h"
#include "stacks/snapshot_reader.h"

/* Of one thread. Zeroed, it has no snapshots. */
struct live_stack {
    struct snapshots snapshots;
    bool is_unreadable;     /* the last attempt was refused */
    uint64_t attempt_count; /* of snapshots, whether they succeeded or not */
    uint64_t last_attempt_time, next_attempt_time;
};

/* A cut sample that has just been unwound, and that a snapshot would start from. */
struct live_sample {
    const struct event *event;
    const struct address_space *space;
    struct sample_frames *frames;
    const struct sample_walk *walk;
    uint64_t epoch;
};

bool live_stack_is_due(const struct live_stack *stack, const struct event *event);

/* If the thread is still asleep where it was sampled, this also completes the sample. */
void live_stack_take_snapshot(struct live_stack *stack, struct snapshot_reader *reader,
                              const struct live_sample *sample, size_t deep_thread_count);

#endif
