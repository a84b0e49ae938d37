#include "history/outliers.h"

#include <math.h>
#include <string.h>

#include "compare/statistics.h"

/* Standard deviations from the running median, at which a run is held, and left out. */
#define HELD_AT 2.5
#define LEFT_OUT_AT 3.5
#define FEW_RUNS 7.0
/* The median and the upper quartile of the absolute difference of two standard normal values. */
#define MEDIAN_DIFFERENCE 0.9539
#define UPPER_DIFFERENCE 1.6268

enum { WIDEST_HALF = 7 };

/* Lists the points of one model after those of another. `starts` has two more entries than there
 * are models, and is left with where each model's begin. */
static size_t *group_by_machine(const point_list *points, size_t machines, size_t *starts)
{
    size_t *grouped = xcalloc(points->count, sizeof *grouped);
    array_for_each (point, points)
        starts[point->machine + 2]++;
    for (size_t i = 2; i < machines + 2; i++)
        starts[i] += starts[i - 1];
    for (size_t i = 0; i < points->count; i++)
        grouped[starts[points->items[i].machine + 1]++] = i;
    return grouped;
}

/* From neighbours on one model, so that steps and outliers hardly count. */
static double robust_noise(const point_list *points, const size_t *grouped)
{
    AUTO_ARRAY(double) differences = {0};
    for (size_t i = 1; i < points->count; i++) {
        const struct point *a = &points->items[grouped[i - 1]];
        const struct point *b = &points->items[grouped[i]];
        if (a->machine == b->machine)
            array_push(&differences, fabs(b->value - a->value));
    }
    if (!differences.count)
        return LEAST_NOISE;
    double noise = median(differences.items, differences.count) / MEDIAN_DIFFERENCE;
    /* A count that is now 5 and now 6 has mostly equal neighbours, and is noisy all the same. */
    if (noise < LEAST_NOISE)
        noise = quantile(differences.items, differences.count, 0.75) / UPPER_DIFFERENCE;
    return fmax(noise, LEAST_NOISE);
}

/* Of `half` runs on each side. Near an end, the last `half` runs are enough for a majority. */
static double running_median(const double *values, size_t count, size_t at, size_t half)
{
    bool is_near_end = at < half || at + half >= count;
    size_t size = is_near_end ? MIN(count, 2 * half - 1) : 2 * half + 1;
    size_t first = at < half ? 0 : is_near_end ? count - size : at - half;
    double window[2 * WIDEST_HALF + 1];
    memcpy(window, values + first, size * sizeof *window);
    return median(window, size);
}

/* The narrowest running median that the outliers are unlikely to win anywhere by chance. */
static size_t half_for_outliers(double share, size_t count, double chance)
{
    size_t half = SHORTEST_LEVEL;
    for (; half < MIN(WIDEST_HALF, count / NARROWEST_SEARCH * 2); half++) {
        /* Fewer than 4^half sets of runs are a majority in one window. */
        double at_ends = pow(4 * share, (double)half);
        if (at_ends * (1 + (double)count * share) < chance)
            break;
    }
    return half;
}

double filter_outliers(const point_list *points, size_t machines, double chance, point_list *kept)
{
    size_t count = points->count;
    AUTO_FREE size_t *starts = xcalloc(machines + 2, sizeof *starts);
    AUTO_FREE size_t *grouped = group_by_machine(points, machines, starts);
    AUTO_FREE double *values = xcalloc(count, sizeof *values);
    AUTO_FREE double *centres = xcalloc(count, sizeof *centres);
    for (size_t i = 0; i < count; i++)
        values[i] = points->items[grouped[i]].value;
    double deviation = robust_noise(points, grouped);
    /* A few runs may seem far quieter than they are, and holding the rest would confirm that. */
    double noise = deviation * (1 + FEW_RUNS / (double)count);
    for (size_t half = 0, needed = SHORTEST_LEVEL; half < needed;) {
        half = needed;
        double outliers[2] = {0};
        for (size_t machine = 0; machine < machines; machine++) {
            size_t start = starts[machine];
            for (size_t i = start; i < starts[machine + 1]; i++) {
                double centre =
                    running_median(values + start, starts[machine + 1] - start, i - start, half);
                outliers[values[i] > centre] += fabs(values[i] - centre) > HELD_AT * noise;
                centres[grouped[i]] = centre;
            }
        }
        needed = half_for_outliers(fmax(outliers[0], outliers[1]) / (double)count, count, chance);
    }
    array_reserve(kept, count);
    for (size_t i = 0; i < count; i++) {
        struct point point = points->items[i];
        double distance = fabs(point.value - centres[i]);
        if (distance > HELD_AT * noise)
            point.value = centres[i] + copysign(HELD_AT * noise, point.value - centres[i]);
        if (distance <= LEFT_OUT_AT * noise)
            array_push(kept, point);
    }
    return deviation;
}
