/* What a job's recordings are compared with, and what they leave for later runs. */
#ifndef FLAME_ACTION_BASELINE_H
#define FLAME_ACTION_BASELINE_H

#include "action/subject.h"

/* Whether this use's profile is to become a baseline. */
bool action_leaves_baseline(const struct action *action);
struct error *action_offer_baseline(struct action *action);

/* Fills the subject's `base` from `base-run`, `baseline` or the base branch's artifacts, and says
 * which in the entry's note. The error says why there is none. */
struct error *action_load_baseline(struct action *action, struct subject *subject);

#endif
