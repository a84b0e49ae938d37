/* What a profile or a harness's results add to the last commit of a history. */
#ifndef FLAME_HISTORY_MEASURING_H
#define FLAME_HISTORY_MEASURING_H

#include "compare/compare.h"
#include "history/history.h"
#include "results/results.h"

enum { FUNCTIONS_OF_COMMIT = 20 };

/* Adds the measures, the machine, any benchmarks and the heaviest functions. Time in a library or
 * the kernel counts for the user's function that called it. `checkout` is as in `struct
 * compare_options`. */
struct error *history_add_profile(struct history *history, const struct profile *profile,
                                  const struct view_options *view, const char *checkout);

/* Adds the benchmarks, and the machine unless that is known. */
void history_add_results(struct history *history, const struct results *results);

/* Notes how the values of the last commit compared with its parent's, in pairs. */
void history_add_comparison(struct history *history, const struct comparison *comparison);

#endif
