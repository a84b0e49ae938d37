/* What a comparison is made from: profiles of both versions and, where they were run for the
 * purpose, pairs of runs that were timed and not sampled. A profile may hold the results of a
 * benchmark harness (results/stored.h). */
#ifndef FLAME_COMPARE_EVIDENCE_H
#define FLAME_COMPARE_EVIDENCE_H

#include <jansson.h>

#include "profile/profile.h"

enum side { BASE, HEAD, SIDES };

static inline const char *side_name(enum side side)
{
    return side == BASE ? "base" : "head";
}

/* How two runs met the same machine. */
enum pairing {
    PAIRING_NONE,     /* they did not: a stored baseline */
    PAIRING_TOGETHER, /* both at once, on one CPU */
    PAIRING_TURNS,    /* one after the other */
};

/* One profile for each run of one version, in the order in which they ran. Borrowed. */
struct runs {
    const struct profile *items;
    size_t count; /* at least 1 */
    /* Null, or for each profile how many consecutive runs were merged into it to save memory. */
    const size_t *batch_sizes;
};

static inline size_t runs_in_batch(struct runs runs, size_t index)
{
    return runs.batch_sizes ? runs.batch_sizes[index] : 1;
}

static inline size_t runs_in_all(struct runs runs)
{
    size_t count = 0;
    for (size_t i = 0; i < runs.count; i++)
        count += runs_in_batch(runs, i);
    return count;
}

/* What a run cost. Times are nanoseconds. A `cpu`, `wall` or `peak_memory` of 0 is unknown. */
struct run_cost {
    double cpu;
    double wall;        /* by the clock, less the time lost waiting for a free CPU */
    double blocked;     /* the part of `wall` in which no thread wanted a CPU */
    double peak_memory; /* resident bytes of the largest process */
};

struct timed_pair {
    struct run_cost sides[SIDES];
};

typedef ARRAY(struct timed_pair) timed_pairs;

enum { MOST_TIMED_PAIRS = 10000 };

/* Owns its arrays. Zeroed, it says that nothing was timed, and the profiles' own facts decide. */
struct timings {
    /* The pairs run together, and those in turns. Where there are both, the turns came later, to
     * confirm the size of a change. */
    timed_pairs together, turns;
    /* How the profiles were paired, each of base with head's of the same index; or PAIRING_NONE
     * where they are only each side's run alone. */
    enum pairing sampled;
};

struct evidence {
    struct runs profiles[SIDES];
    const struct timings *timings; /* may be null */
    /* The last so many runs of base are baselines of older commits. They only teach the noise. */
    size_t older_baselines;
};

/* Base without the older baselines. */
static inline struct runs evidence_current_base(const struct evidence *evidence)
{
    const struct runs *base = &evidence->profiles[BASE];
    return (struct runs){base->items, base->count - evidence->older_baselines, base->batch_sizes};
}

/* False where a run is nothing but a harness's results. */
bool evidence_has_samples(const struct evidence *evidence);

void timings_deinit(struct timings *timings);

/* For the action's state and bundles. Reading refuses what no run could have measured. */
json_t *timings_to_json(const struct timings *timings);
struct error *timings_from_json(const json_t *json, struct timings *timings);

/* "none", "together" or "turns". */
const char *pairing_name(enum pairing pairing);

#endif
