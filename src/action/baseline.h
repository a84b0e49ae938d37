/* What a job's recordings are compared with, and what they leave for later runs. */
#ifndef FLAME_ACTION_BASELINE_H
#define FLAME_ACTION_BASELINE_H

#include "action/action.h"
#include "action/assessment.h"

/* Whether this use's profile is to become a baseline. */
bool action_leaves_baseline(const struct action *action);
struct error *action_offer_baseline(struct action *action);

/* Whether a baseline is known to be of another command. Two uses can share a baseline's name: the
 * legs of a matrix that calls a reusable workflow do. Baselines of release 1.0 do not say. */
bool baseline_has_other_inputs(const struct action *action, const struct profile *baseline);

/* Whether the base was to run here, so that no baseline is needed. */
bool action_runs_base(const struct action *action);

/* Fills the assessment's `base`: with what ran on this runner, and then also `compared_head` and
 * the timings; or with `baseline`; or with the base branch's artifacts, newest first. `*label` says
 * which, as in "main at 1a2b3c4". The error says why there is none. */
struct error *action_load_base(struct action *action, struct assessment *assessment,
                               const char **label);

#endif
