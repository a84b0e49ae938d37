/* Completes a cut stack from the same thread's previous one, as simpleperf's call chain joiner
 * does. It needs no process, so it serves samples that are unwound later. */
#ifndef FLAME_STACKS_JOINER_H
#define FLAME_STACKS_JOINER_H

#include "stacks/sample_frames.h"

/* Of one thread. Zeroed, it is empty. */
struct joiner {
    frame_array previous; /* empty unless that stack was whole */
    uint64_t loss_count;  /* how often samples had been lost before it */
    uint64_t last_sp;
    unsigned leaf_only_count;
};

void joiner_deinit(struct joiner *joiner);

/* Extends `cut` to the root and returns true, or leaves it alone. */
bool joiner_complete(const struct joiner *joiner, frame_array *cut, uint64_t loss_count,
                     size_t least_matching_frames);

/* Call with every finished stack, in order. It may swap `frames->user` for a spare array. */
void joiner_remember(struct joiner *joiner, struct sample_frames *frames, uint64_t loss_count);

#endif
