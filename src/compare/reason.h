/* Why a comparison is inconclusive, and what would settle it. */
#ifndef FLAME_COMPARE_REASON_H
#define FLAME_COMPARE_REASON_H

#include "compare/compare.h"

struct doubts {
    double samples;              /* on the side that has fewer */
    const char *harness_remedy;  /* or null */
    const char *harness_results; /* the same */
    bool has_results;            /* head has, though none that base shares */
    bool was_timed_for_us;       /* more pairs are a matter of the budget */
    bool shares_shifted;
    bool machines_differ;
    bool in_action;
};

/* The comparison owns the result. */
const char *reason_for_doubt(struct comparison *comparison, const struct doubts *doubts);

#endif
