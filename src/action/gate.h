/* `fail-on-regression` and `accept-label`, for an entry whose rows have been held to the limits. */
#ifndef FLAME_ACTION_GATE_H
#define FLAME_ACTION_GATE_H

#include "action/action.h"

/* Sets `is_accepted`, if the entry is past a limit and names a label. GitHub is asked once for each
 * label, and `answers` is an object that remembers. */
void action_look_for_label(struct action *action, struct comment_entry *entry, json_t *answers);

/* Makes the stage `gate` fail if the entry does. */
struct error *action_arm_gate(struct action *action, struct comment_entry *entry);

#endif
