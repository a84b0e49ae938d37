/* What the order of a run's samples says about their noise. Samples are not independent: work comes
 * in bursts, which add noise, and in phases and loops, which only look like it. */
#ifndef FLAME_COMPARE_BLOCKS_H
#define FLAME_COMPARE_BLOCKS_H

#include "compare/paths.h"

struct sums {
    double scope, subject, reference;
    double overlap; /* in both subject and reference */
    double kernel;  /* the subject's time there */
    double paging;  /* the part of that in the page allocator */
};

void sums_add(struct sums *sums, const struct sums *added, double factor);

struct series {
    struct sums whole, blocks[BLOCKS];
};

/* One for each run. `roles` has an entry for each path. The caller frees the result. */
struct series *series_of_runs(const struct paths *paths, const uint8_t *roles);

/* Variances of one run's subject over its reference, relative. */
struct timeline_noise {
    double variance[SIDES];
    double drift; /* from running at another time or on another thread than the reference */
};

/* `ratio` is how much the subject grew against the reference. */
struct timeline_noise blocks_noise(const struct paths *paths, const struct series *series,
                                   double ratio);

#endif
