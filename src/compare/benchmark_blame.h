/* Joins a harness's figures with the profiles. The harness tells how long an iteration takes, and
 * the benchmark's samples how that time is shared, which gives each function's time per iteration.
 */
#ifndef FLAME_COMPARE_BENCHMARK_BLAME_H
#define FLAME_COMPARE_BENCHMARK_BLAME_H

#include "compare/harness.h"

/* For a timed workload, after its shares were compared. Each benchmark that changed gets a `cause`,
 * or an `unexplained` that says why not. Blame by shares stays only where it is all that can be
 * had, and where the benchmark agrees. `pairing` is that of the profiles. */
void blame_benchmarks(struct comparison *comparison, const struct paths *paths,
                      const struct harness_calls *calls, enum pairing pairing);

#endif
