/* Work that only moved between frames is no change. A lost tail call, a new helper or another
 * choice of inlining makes one function grow by what a neighbouring frame loses. */
#ifndef FLAME_COMPARE_MOVED_WORK_H
#define FLAME_COMPARE_MOVED_WORK_H

#include "compare/noise.h"

/* The paths within which shares are compared: the run, or one benchmark of it. All is borrowed. */
struct scope {
    const struct paths *paths;
    const struct noise *noise;
    const side_weights *weights;      /* by path; 0 outside of the scope */
    const struct function_sums *sums; /* of those */
    struct machine_factor machine;    /* what is known of it before looking at the profiles */
};

struct function_part {
    string_id name;
    enum part part;
};

/* By path: whether it is in that part. The caller frees the result. */
bool *paths_select(const struct paths *paths, struct function_part function);

/* Adds to the smaller side of the part's `weights` what moved to it or from it, so that it is
 * counted on both. Returns whether anything did. */
bool restore_moved_work(const struct scope *scope, struct function_part function,
                        side_weights weights);

#endif
