/* Takes a snapshot: reads the rest of a cut stack from the running process, and unwinds it. */
#ifndef FLAME_STACKS_SNAPSHOT_READER_H
#define FLAME_STACKS_SNAPSHOT_READER_H

#include "stacks/snapshots.h"

struct cut_sample {
    uint32_t tid;
    const struct address_space *space;
    const struct stack_copy *stack;
    const frame_array *frames;            /* those that the copy gave */
    const struct walk_position *position; /* at the last of them */
};

enum snapshot_result { SNAPSHOT_TAKEN, SNAPSHOT_STACK_CHANGED, SNAPSHOT_REFUSED };

struct snapshot_reader;

struct snapshot_reader *snapshot_reader_create(struct unwinder *unwinder);
void snapshot_reader_destroy(struct snapshot_reader *reader);

/* On SNAPSHOT_TAKEN fills in the snapshot's `frames`, which the caller frees, and `has_leaf`. Adds
 * the bytes that it copied to `*cost`. */
enum snapshot_result snapshot_reader_read(struct snapshot_reader *reader,
                                          const struct cut_sample *sample,
                                          struct snapshot *snapshot, size_t *cost);

/* Whether the thread is asleep now with these registers. */
bool thread_is_blocked_at(uint32_t pid, uint32_t tid, uint64_t sp, uint64_t pc);

#endif
