/* Hampel's filter for one series. A running median on each runner model follows a step, and ignores
 * a few disturbed runs. */
#ifndef FLAME_HISTORY_OUTLIERS_H
#define FLAME_HISTORY_OUTLIERS_H

#include "history/change_points.h"

/* Adds the points to `kept`, which the caller owns, in their order. Outliers are held near the
 * median, and far ones left out. `chance` is how often outliers may sway the median itself.
 * Returns the standard deviation of one run, which is at least LEAST_NOISE. */
double filter_outliers(const point_list *points, size_t machines, double chance, point_list *kept);

#endif
