/* The call chain that the kernel collects by frame pointer. It reaches any depth and crosses from
 * one stack to another, but it silently skips or invents callers of code without frame pointers. */
#ifndef FLAME_UNWIND_CHAIN_H
#define FLAME_UNWIND_CHAIN_H

#include "unwind/unwinder.h"

struct chain {
    const uint64_t *addresses; /* the sampled pc, then return addresses */
    size_t length;
    bool is_full; /* the kernel may have stopped at its limit */
};

/* Appends the chain's frames on trust, as far as they are code. `unwinder` is null for an unknown
 * machine; otherwise return addresses lose their pointer authentication code. */
void chain_append(const struct chain *chain, const struct unwinder *unwinder,
                  const struct address_space *space, frame_array *frames);

/* Carries on a walk from `start` that has stopped at `end`, for as long as each function is known
 * to keep a frame pointer. Returns whether it reached the root. */
bool chain_continue(const struct chain *chain, struct unwinder *unwinder,
                    const struct address_space *space, const struct stack_copy *stack,
                    const struct walk_position *start, const struct walk_position *end,
                    frame_array *frames);

#endif
