/* The environments in which the user's scripts run. Each function adds NAME=VALUE words to its last
 * argument. */
#ifndef FLAME_ACTION_ENVIRONMENT_H
#define FLAME_ACTION_ENVIRONMENT_H

#include "action/action.h"
#include "action/base.h"

/* What a `run:` step would have. Call it once: it removes the copy that action.yml made. */
void environment_read(struct action *action, word_list *environment);

/* For all runs but one: they may not set outputs, variables or the summary. */
void environment_mute(const word_list *environment, word_list *muted);

/* For the base: what leads into the user's checkout leads into the base's instead, and build tools
 * get a folder of their own for what they make. */
void environment_move_to_base(struct action *action, const struct base_place *place,
                              const word_list *environment, word_list *moved);

#endif
