/* The weight of each function, wherever it was called from. */
#ifndef FLAME_COMPARE_FUNCTION_SUMS_H
#define FLAME_COMPARE_FUNCTION_SUMS_H

#include "compare/paths.h"

struct function_sums {
    double total[SIDES], self[SIDES];
    path_id heaviest;
};

/* By name, over the paths with this role. Null `roles` take every path. Name 0 has the sum of all.
 * The caller frees them. */
struct function_sums *sum_functions(const struct paths *paths, const uint8_t *roles,
                                    enum role role);

/* The names that have weight, ended by a 0. The caller frees them. */
string_id *heaviest_first(const struct function_sums *sums, size_t count);

#endif
