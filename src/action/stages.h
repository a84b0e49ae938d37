/* The way into the action: one stage for each step of action.yml and report/action.yml. */
#ifndef FLAME_ACTION_STAGES_H
#define FLAME_ACTION_STAGES_H

#include "base/error.h"

/* Fails only if no stage has that name. A stage reports its own trouble to the runner, and
 * `*status` is the step's exit status. */
struct error *action_run_stage(const char *name, int *status);

#endif
