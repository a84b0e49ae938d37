/* The frames that one sample gives by itself. */
#ifndef FLAME_STACKS_SAMPLE_FRAMES_H
#define FLAME_STACKS_SAMPLE_FRAMES_H

#include "stacks/stacks.h"

struct sample_frames {
    frame_array kernel, user; /* leaf first */
    enum stop_reason stop;
    bool is_whole;
    bool is_joined; /* it took more than the stack copy */
    bool can_join;  /* it is cut only because the copy ended */
};

void sample_frames_mark_joined(struct sample_frames *frames);

/* Where unwinding the copy began and ended. */
struct sample_walk {
    struct stack_copy stack;
    struct walk_position start, end;
    size_t frame_count; /* user frames after these are from the kernel's chain */
};

struct sample_unwinder {
    const struct stack_options *options;
    struct image_set *images;
    struct unwinder *unwinder; /* null for an unknown machine */
};

/* Reuses the arrays of `frames`. `walk` is valid where the result `can_join`. */
void sample_unwind(const struct sample_unwinder *tools, const struct address_space *space,
                   const struct sample *sample, struct sample_frames *frames,
                   struct sample_walk *walk);

#endif
