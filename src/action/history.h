/* The input `history`. A run of the default branch adds its commit to the record, and a pull
 * request's run only reads that. */
#ifndef FLAME_ACTION_HISTORY_H
#define FLAME_ACTION_HISTORY_H

#include "action/action.h"
#include "action/assessment.h"

/* After any comparison. Offers the record and its page, and gives the entry what there is to say.
 */
struct error *action_follow_history(struct action *action, struct assessment *assessment);

#endif
