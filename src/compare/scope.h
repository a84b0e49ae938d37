/* Compares one scope, which is the whole run or one benchmark of a timed workload, and gives each
 * of its functions a verdict. */
#ifndef FLAME_COMPARE_SCOPE_H
#define FLAME_COMPARE_SCOPE_H

#include "compare/blame.h"

/* "Same" rules out a change of this size: in a function, and as a part of the run. */
#define SAME_FUNCTION_WITHIN 0.25
#define SAME_RUN_WITHIN 0.1

struct scope_options {
    const uint8_t *roles; /* IN_SCOPE, by path; it must have weight on both sides */
    enum speed_prior prior;
    bool machines_differ;
    size_t most_functions; /* the heaviest, beside those that are blamed */
    size_t scope_count;    /* they share the allowance for false alarms */
};

struct scope_result {
    /* Their texts are the paths' names. The caller frees the array. */
    ARRAY(struct function_change) functions;
    struct estimate whole; /* without a verdict */
    double speed, rival_speed;
    double ruled_out;
    double gain, loss;         /* of the blamed functions, as parts of the run */
    struct estimate unchanged; /* with SPEED_EQUAL: the rest's change from run to run */
};

struct scope_result compare_scope(const struct paths *paths, const struct scope_options *options);

#endif
