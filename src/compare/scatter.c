#include "compare/scatter.h"

#include <math.h>

#include "compare/statistics.h"

enum { FEWEST_PAIRS = 28 };

#define NORMAL_QUARTILE 0.3186 /* of the absolute value of a standard normal */
#define SCATTER_BY_CHANCE 2.0  /* times the variance of sampling */

struct part {
    double change, variance; /* logarithmic */
    uint8_t group;
};

typedef ARRAY(struct part) part_list;

/* Each part is a subtree, less the parts within it. */
static part_list cut_into_parts(const struct paths *paths, const uint8_t *groups)
{
    double least = 0;
    for (path_id id = 0; id < paths->tree.count; id++)
        least += groups[id] == NO_GROUP ? 0 : SCATTER_PART * both(paths->tree.items[id].self);
    part_list parts = {0};
    AUTO_FREE double(*loose)[SIDES] = xcalloc(paths->tree.count, sizeof *loose);
    for (size_t id = paths->tree.count; --id;) {
        const struct path *path = &paths->tree.items[id];
        double base = loose[id][BASE] + path->self[BASE];
        double head = loose[id][HEAD] + path->self[HEAD];
        if (base + head < least && groups[id] == groups[path->parent]) {
            loose[path->parent][BASE] += base;
            loose[path->parent][HEAD] += head;
        } else if (base + head >= least && base && head && groups[id] != NO_GROUP) {
            double variance =
                paths->sample_weights[BASE] / base + paths->sample_weights[HEAD] / head;
            array_push(&parts, {log(head / base), variance, groups[id]});
        }
    }
    return parts;
}

/* From the closest quarter of all pairs, so that a few real changes hardly count. */
double scatter_within(const struct paths *paths, const uint8_t *groups)
{
    AUTO_FREE part_list parts = cut_into_parts(paths, groups);
    AUTO_ARRAY(double) distances = {0};
    AUTO_ARRAY(double) variances = {0};
    array_for_each (part, &parts) {
        array_push(&variances, part->variance);
        for (const struct part *other = parts.items; other < part; other++)
            if (other->group == part->group)
                array_push(&distances, fabs(part->change - other->change) /
                                           sqrt(part->variance + other->variance));
    }
    if (distances.count < FEWEST_PAIRS)
        return 0;
    double ratio = square(quantile(distances.items, distances.count, 0.25) / NORMAL_QUARTILE);
    return fmax(ratio - SCATTER_BY_CHANCE, 0) * quantile(variances.items, variances.count, 0.5);
}
