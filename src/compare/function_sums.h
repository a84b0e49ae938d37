/* The weight of each function, wherever it was called from. */
#ifndef FLAME_COMPARE_FUNCTION_SUMS_H
#define FLAME_COMPARE_FUNCTION_SUMS_H

#include "compare/paths.h"

struct function_sums {
    side_weights total, self;
    side_weights owned; /* of the paths that it owns: its own code, and the libraries it calls */
    side_weights unmatched; /* the part of that in callees which only one side has */
    path_id heaviest;
};

/* By name, from a weight for each path. The `total` of name 0 is the sum of all. The caller frees
 * them. */
struct function_sums *sum_functions(const struct paths *paths, const side_weights *weights);

/* The names that have weight, ended by a 0. The caller frees them. */
string_id *heaviest_first(const struct function_sums *sums, size_t count);

#endif
