/* Measures how the time of some paths changed against that of others, and how much of that chance
 * and the machine could explain. */
#ifndef FLAME_COMPARE_NOISE_H
#define FLAME_COMPARE_NOISE_H

#include "compare/blocks.h"

struct noise {
    const struct paths *paths;
    bool machines_differ;
    double scatter; /* from scatter_within(); the caller keeps it up to date */
    /* About how many independent tests each sample takes part in. */
    double tests_per_sample;
};

/* Only IN_SCOPE counts in `roles`, which has an entry for each path. */
void noise_init(struct noise *noise, const struct paths *paths, const uint8_t *roles,
                bool machines_differ);

/* The chance of a false alarm that a test may take. All tests together keep within the budget. */
double noise_allowance(const struct noise *noise, double share);

struct measurement {
    struct estimate estimate; /* without a verdict */
    double speed;             /* the reference's time in head, against base */
    double share;             /* the subject's, of the scope */
    /* As parts of the scope's time in base: the change, half of its interval, and a size that it
     * is 95% sure to be below. */
    double cost, cost_margin, ruled_out;
};

/* The reference must have weight on both sides. */
struct measurement noise_measure(const struct noise *noise, const uint8_t *roles);

/* The change of the time in scope, or in the reference, as it was measured, from the spread of two
 * or more runs on each side. It has no verdict. */
struct estimate noise_measure_runs(const struct paths *paths, const uint8_t *roles, enum role role);

#endif
