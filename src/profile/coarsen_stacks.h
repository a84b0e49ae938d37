/* The part of coarsening that gives up stacks and threads. */
#ifndef FLAME_PROFILE_COARSEN_STACKS_H
#define FLAME_PROFILE_COARSEN_STACKS_H

#include "profile/coarsen.h"

/* Rebuilds the profile without what is lighter than the least weight, which it first raises until
 * no more than `most_kept` are left. The timeline may then be out of order.
 *
 * While the run `goes_on`, a new stack is judged by what it would weigh had it been there from the
 * start. Otherwise old stacks would keep all the room, and new ones would be folded again and again
 * before they could grow. */
void profile_fold_stacks(struct profile *profile, struct coarsening *coarsening, bool goes_on);

#endif
