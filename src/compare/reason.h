/* Why a comparison is inconclusive, and what would settle it. */
#ifndef FLAME_COMPARE_REASON_H
#define FLAME_COMPARE_REASON_H

#include "compare/harness.h"

/* What the reason depends on, besides the comparison itself. */
struct reason_context {
    const struct evidence *evidence;
    bool in_action;
    double samples;                /* on the side that has fewer */
    const struct harness *harness; /* or null */
    bool shares_shifted;
    bool machines_differ;
};

/* The comparison owns the result. */
const char *inconclusive_reason(struct comparison *comparison,
                                const struct reason_context *context);

#endif
