/* Reads the rest of a cut stack from the running process. */
#ifndef FLAME_STACKS_LIVE_H
#define FLAME_STACKS_LIVE_H

#include "unwind/readings.h"

struct cut_sample {
    uint32_t tid;
    const struct address_space *space;
    const struct stack_copy *stack;
    const frame_array *frames;            /* those that the copy gave */
    const struct walk_position *position; /* at the last of them */
};

enum live_result { LIVE_READ, LIVE_MOVED_ON, LIVE_REFUSED };

struct live_reader;

struct live_reader *live_reader_create(struct unwinder *unwinder);
void live_reader_destroy(struct live_reader *reader);

/* On LIVE_READ fills in the reading's `frames`, which the caller frees, and `has_leaf`. Adds the
 * bytes that it copied to `*cost`. */
enum live_result live_reader_read(struct live_reader *reader, const struct cut_sample *sample,
                                  struct reading *reading, size_t *cost);

/* Whether the thread is asleep now with these registers. */
bool thread_is_blocked_at(uint32_t pid, uint32_t tid, uint64_t sp, uint64_t pc);

#endif
