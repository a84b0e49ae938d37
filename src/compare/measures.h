/* The first step of a comparison: what happened to the run as a whole. Each function fills
 * `measures` and `whole`. */
#ifndef FLAME_COMPARE_MEASURES_H
#define FLAME_COMPARE_MEASURES_H

#include "compare/costs.h"

/* For runs that met the same machine. */
void measure_pairs(struct comparison *comparison, const struct costs *costs,
                   const struct paths *paths);

/* Sharing a CPU's caches can magnify a change, so later pairs in turns have the last word on its
 * size. Returns what is left of the change in CPU time: 1, unless they contradict it. */
double confirm_in_turns(struct comparison *comparison, const timed_pairs *turns);

/* What the functions' shares say of the whole, as parts of it. */
struct share_evidence {
    double change, low, high; /* 0 where no share shifted */
    double undetected;        /* a shift that noise could hide */
};

/* For runs on machines of unknown speed. Time can then be read in two ways: the machines were
 * equally fast, or the code whose share stayed is unchanged. The interval covers both readings, so
 * a change takes a shift of shares as well as a longer whole. */
void measure_unpaired(struct comparison *comparison, const struct costs *costs,
                      const struct paths *paths, const struct share_evidence *shares,
                      bool machines_differ);

#endif
