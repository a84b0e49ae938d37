/* Both sides of a comparison as one profile, with base as its METRIC_BEFORE, for the differential
 * picture and for folded text with two counts. Each side is the mean of its runs. */
#ifndef FLAME_COMPARE_DIFFERENTIAL_H
#define FLAME_COMPARE_DIFFERENTIAL_H

#include "compare/compare.h"

struct differential_options {
    bool normalize; /* scales base to the total of head */
    bool strip_hex;
    /* With a comparison, names and units are matched as it matched them, and base is scaled by
     * its machine factor. Without, names and counts stay as they are, less any fractions. */
    const struct comparison *comparison;
    /* If not null, base stays as it was recorded, and this is set to what would scale it. */
    double *base_scale;
};

/* Fills a profile that is initialised and empty. The view is applied, so show it with none. */
struct error *differential_profile(struct runs base, struct runs head,
                                   const struct view_options *view,
                                   const struct differential_options *options,
                                   struct profile *profile);

#endif
