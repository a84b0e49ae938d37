/* The input `results`, where the runs are not pairing.h's. */
#ifndef FLAME_ACTION_HARNESS_RESULTS_H
#define FLAME_ACTION_HARNESS_RESULTS_H

#include "action/action.h"

/* Stores in the recording what the harness wrote since `moment` (results/results.h), if the input
 * is set. */
struct error *action_add_results(const struct action *action, uint64_t moment,
                                 const char *recording);

/* Takes the error of head's results. It is a warning, unless a gate would then pass unjudged. */
void action_lacks_results(struct action *action, struct error *error);

#endif
