/* How large an input may be (docs/formats.md). Each limit is far above real profiles, and keeps a
 * damaged or hostile one from taking the machine. */
#ifndef FLAME_FORMAT_LIMITS_H
#define FLAME_FORMAT_LIMITS_H

#include "profile/profile.h"

enum {
    MOST_LINE_BYTES = 16 << 20,
    MOST_STACK_DEPTH = 100000,
    MOST_METRICS = 256,
    MOST_RECORDS = 1 << 24, /* in any one table of the profile */
    MOST_MOMENTS = 1 << 25,
    MOST_NAME_BYTES = 1 << 30,
    MOST_PPROF_BYTES = 256 << 20,
};

/* Call after each sample, with the number of its frames. The caller adds the place. */
struct error *limits_check(const struct profile *profile, size_t depth);

/* For samples that a reader holds outside the profile. */
struct error *limits_check_metrics(size_t count);
struct error *limits_check_stacks(size_t count);
struct error *limits_check_moments(size_t count);

#endif
