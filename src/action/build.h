/* The input `build`. */
#ifndef FLAME_ACTION_BUILD_H
#define FLAME_ACTION_BUILD_H

#include "action/action.h"

/* Builds the base, if the state has one, and then head, so that what they share ends up as head's.
 * A base that fails sets `not_compared`. Head's failure, or a cancellation, sets `is_unbuilt` and
 * the step's status. */
struct error *build_both(struct action *action, const word_list *environment);

#endif
