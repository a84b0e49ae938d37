/* What the runs cost as wholes: each quantity as a series, from the timed pairs where there are
 * some, else from the profiles. A quantity that some run does not know has an empty series. */
#ifndef FLAME_COMPARE_COSTS_H
#define FLAME_COMPARE_COSTS_H

#include "compare/estimate.h"
#include "compare/paths.h"

struct costs {
    struct series measures[MEASURE_COUNT];
    struct series blocked;      /* known with the wall time */
    struct series sampled;      /* the totals of the sampled metric */
    bool allocations_are_exact; /* counted, rather than summed from samples */
    bool peak_is_steady;
};

#define AUTO_COSTS AUTO(costs_deinit) struct costs

void costs_deinit(struct costs *costs);

/* The measures and `blocked`. */
struct costs costs_of_pairs(const timed_pairs *pairs);
struct costs costs_of_evidence(const struct evidence *evidence, const struct paths *paths);

/* How much longer head is blocked than base; 0 where that is unknown. */
double costs_more_blocked(const struct costs *costs);

/* The pairs that the verdict rests on, or null if nothing was timed. */
const timed_pairs *deciding_pairs(const struct evidence *evidence);

/* Whether a filter took samples out, so that the run's own times are not what is compared. */
bool evidence_is_filtered(const struct evidence *evidence);

#endif
