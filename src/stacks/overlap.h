/* Completes a cut stack from a whole one that has the same frames where the two overlap. All stacks
 * here are user frames, leaf first. */
#ifndef FLAME_STACKS_OVERLAP_H
#define FLAME_STACKS_OVERLAP_H

#include "unwind/unwinder.h"

struct overlap {
    size_t anchor;     /* in the cut stack: its outermost frame with a known stack pointer */
    size_t position;   /* of that frame in the whole stack */
    bool exists;       /* the whole stack has the anchor's function there */
    size_t length;     /* the frames that match from the anchor inward */
    bool covers_cut;   /* the match includes the function that the cut stack was sampled in */
    bool covers_whole; /* and likewise for the whole stack */
};

/* False where the tables do not say. */
bool is_same_function(const struct stack_frame *a, const struct stack_frame *b);

struct overlap overlap_find(const frame_array *cut, const frame_array *whole);
/* Replaces what lies beyond the anchor with the whole stack's frames. */
void overlap_join(const struct overlap *overlap, frame_array *cut, const frame_array *whole);

/* Finds and joins, if enough frames match. A match alone is no proof that `whole` is of the same
 * call. */
bool join_stack(frame_array *cut, const frame_array *whole, size_t least_matching_frames);

void frame_array_append(frame_array *frames, const struct stack_frame *items, size_t count);

#endif
