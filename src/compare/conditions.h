/* What the runs' facts say about whether the two sides can be compared. */
#ifndef FLAME_COMPARE_CONDITIONS_H
#define FLAME_COMPARE_CONDITIONS_H

#include "compare/compare.h"

/* Whether no run of base is known to have had a CPU model of head's. */
bool machines_differ(const struct runs sides[SIDES]);

/* Whether both sides were repeated, and nothing says that they did not take turns on one machine.
 */
bool runs_are_interleaved(const struct runs sides[SIDES]);

/* Adds a note for each way in which the sides differ in machine, sampler, rate or quality. */
void note_conditions(struct comparison *comparison, const struct runs sides[SIDES]);

/* Adds a note if both sides ran the very same files of the user's. */
void note_same_files(struct comparison *comparison, const struct runs sides[SIDES],
                     const char *const checkouts[SIDES]);

#endif
