/* The input `build`. */
#ifndef FLAME_ACTION_BUILD_H
#define FLAME_ACTION_BUILD_H

#include "action/action.h"

/* Builds the base, if the state has one, and then head, so that what they share ends up as head's.
 * A base that fails sets `not_compared`. `result` is that of head's build, or of the one that was
 * cancelled. */
struct error *build_both(struct action *action, const word_list *environment,
                         struct record_result *result);

#endif
