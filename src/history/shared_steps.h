/* One change of code moves many series, and noise puts its step at a slightly different commit in
 * each. This brings them to one commit, so that the change is told once. */
#ifndef FLAME_HISTORY_SHARED_STEPS_H
#define FLAME_HISTORY_SHARED_STEPS_H

#include "history/trend.h"

/* Changes only the `commit` of the fitted steps. Each stays within its own range, at a commit that
 * its series has, and in its order. */
void move_steps_to_shared_commits(struct trend *trend);

#endif
