/* The stage `record` where both versions run in pairs (pairing/pairing.h). */
#ifndef FLAME_ACTION_PAIRED_H
#define FLAME_ACTION_PAIRED_H

#include "action/action.h"

/* Head's first run gives the graph, the status and the outputs. */
struct error *record_in_pairs(struct action *action, const word_list *environment);

#endif
