/* The second step of a comparison: the change of each function, and which of them are to blame. */
#ifndef FLAME_COMPARE_BLAME_H
#define FLAME_COMPARE_BLAME_H

#include "compare/causes.h"
#include "compare/measures.h"

struct blame_options {
    struct machine_factor machine; /* as in a `struct scope` */
    bool is_change_known;          /* as in find_causes() */
    const char *benchmark;         /* that the scope is, or null */
    size_t most_functions;
};

/* Adds the scope's heaviest functions to the comparison, and those in which a change starts.
 * Returns what that says of the scope as a whole, and the machine factor in `*machine_factor`. */
struct share_evidence blame_functions(struct comparison *comparison, const struct paths *paths,
                                      const struct noise *noise, const side_weights *weights,
                                      const struct blame_options *options, double *machine_factor);

/* For when the whole has not changed: no function has then. */
void blame_withdraw(struct comparison *comparison);
void blame_withdraw_from(struct comparison *comparison, struct function_change *blamed);

/* The blamed ones first, those in the direction of `verdict` before the others; then by weight. */
void blame_sort(struct comparison *comparison, enum verdict verdict);

#endif
