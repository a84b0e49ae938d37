/* The stage `record` with a fixed number of runs, all of them sampled. */
#ifndef FLAME_ACTION_TURNS_H
#define FLAME_ACTION_TURNS_H

#include "action/action.h"

/* Runs `run` that many times, in turns with `base_run` unless that is null. The last run of `run`
 * gives the graph and the outputs. */
struct error *record_in_turns(struct action *action, const word_list *environment,
                              const char *base_run, uint64_t turns);

#endif
