/* Compares the results of a harness that the runs' profiles hold (results/stored.h). */
#ifndef FLAME_COMPARE_BENCHMARKS_H
#define FLAME_COMPARE_BENCHMARKS_H

#include "compare/compare.h"

/* Fills the comparison's `benchmarks`, once its `pairing` is known. */
struct error *benchmarks_compare(struct comparison *comparison, const struct evidence *evidence);

/* Whether some benchmark that both sides have is a time or a rate. */
bool benchmarks_tell_speed(const struct comparison *comparison);

/* Sorts and counts them. For a timed workload it also sets the verdict, if the sides have a time or
 * a rate in common, or no samples to go by. */
void benchmarks_conclude(struct comparison *comparison, const struct evidence *evidence);

/* Moves the function that is blamed for the first benchmark to the front of the functions. */
void benchmarks_lead_with_cause(struct comparison *comparison);

#endif
