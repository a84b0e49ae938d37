/* The input `history`. A run of the default branch adds its commit to the record, and a pull
 * request's run only reads that. */
#ifndef FLAME_ACTION_HISTORY_H
#define FLAME_ACTION_HISTORY_H

#include "action/action.h"
#include "action/assessment.h"

/* After any comparison. Offers the record and its page, and gives the entry its note. */
struct error *action_follow_history(struct action *action, struct assessment *assessment);

/* For report/: appends the page of the assessment's `history_name`, made from the default branch's
 * own record. It appends nothing if there is too little to show. */
void action_redraw_history(struct action *action, const struct assessment *assessment,
                           struct buffer *page);

#endif
