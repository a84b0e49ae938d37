/* A program with many parts shows its own noise: parts that should have changed alike differ by
 * more than sampling explains. This works without a timeline, and where the number of samples
 * behind the weights is unknown. */
#ifndef FLAME_COMPARE_SCATTER_H
#define FLAME_COMPARE_SCATTER_H

#include "compare/paths.h"

#define SCATTER_PART 0.03 /* of the weight */

enum { NO_GROUP = UINT8_MAX };

/* That extra variance in the change of one part; 0 where there are too few. `groups` has an entry
 * for each path, and only parts of one group are expected to agree. */
double scatter_within(const struct paths *paths, const uint8_t *groups);

#endif
