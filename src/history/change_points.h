/* Finds where one series of logarithms steps, and how it drifts. Each runner model has a level of
 * its own, so only runs on the same model are ever compared. docs/history.md gives the method. */
#ifndef FLAME_HISTORY_CHANGE_POINTS_H
#define FLAME_HISTORY_CHANGE_POINTS_H

#include <stdint.h>

#include "base/array.h"

/* Fewer commits on a level cannot be told from disturbed runs. */
enum { SHORTEST_LEVEL = 3 };
/* The runs in the narrowest window that is searched for a step. */
enum { NARROWEST_SEARCH = 16 };

#define LEAST_NOISE 0.001

struct point {
    uint32_t commit;
    uint32_t machine;     /* numbered from 0 */
    double value;         /* a logarithm */
    double ratio, margin; /* against the parent in pairs; the margin is 0 without any */
};

typedef ARRAY(struct point) point_list;

/* A difference of logarithms, and half the width of its interval. */
struct log_change {
    double size, margin;
};

struct change_point {
    uint32_t commit;           /* the first on the new level */
    uint32_t earliest, latest; /* it is one of these, 19 times in 20 */
    struct log_change shift;   /* infinite for a step from or to 0 */
    bool is_paired;            /* the shift is what the commit's own pairs measured */
};

struct drift {
    uint32_t first, last;    /* commits */
    struct log_change shift; /* from the first to the last; the margin is 0 where it is unknown */
};

/* Between the noise of one run and that of the next. */
struct correlation {
    double value;
    double runs; /* how many it rests on; 0 where it is unknown */
};

/* Release it with `free(fit.steps.items)`. */
struct series_fit {
    ARRAY(struct change_point) steps;
    struct drift drift;  /* without the steps */
    struct drift recent; /* with them, from the commit `recent_from` on */
    double noise;        /* the standard deviation of one run */
    struct correlation correlation;
};

struct fit_options {
    size_t series; /* how many are searched in all */
    uint32_t recent_from;
    struct correlation shared; /* what the other series show of the runners */
};

/* The points are in the order of their commits, and there is at least one. Where a value is 0,
 * its logarithm is minus infinity; the noise and the drift are then those of the other points. */
struct series_fit fit_series(const point_list *points, const struct fit_options *options);

#endif
