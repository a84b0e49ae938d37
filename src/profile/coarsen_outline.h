/* A profile's stacks and threads without addresses, lines and ids, so that many of them are one.
 * Coarsening weighs these: a hot function is heavy even if each of its instructions is light. */
#ifndef FLAME_PROFILE_COARSEN_OUTLINE_H
#define FLAME_PROFILE_COARSEN_OUTLINE_H

#include "profile/profile.h"

struct outline {
    /* It has no rows. Each inlined call is a stack of its own here, whose location holds the chain
     * of frames up to that call. */
    struct profile profile;
    /* By id in the original. */
    stack_id *stacks;
    thread_id *threads;
};

void outline_init(struct outline *outline, const struct profile *original);
void outline_deinit(struct outline *outline);

#endif
