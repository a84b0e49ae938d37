/* Which of a profile's numbers a view shows, and in what unit. */
#ifndef FLAME_PROFILE_WEIGHING_H
#define FLAME_PROFILE_WEIGHING_H

#include "base/clock.h"
#include "base/units.h"
#include "profile/profile.h"

/* Only time depends on the speed of the machine. */
enum metric_kind {
    METRIC_KIND_TIME, /* clocks, cycles, and samples of those or of an unknown event */
    METRIC_KIND_BYTES,
    METRIC_KIND_COUNT,
};

struct weighing {
    metric_id metric; /* may be past the end in a profile without metrics */
    enum default_weight weight;
    const char *unit; /* borrowed from the profile */
    uint32_t decimals;
    double nanoseconds_per_unit;
    enum metric_kind kind;
};

/* `sample_index` is null for the default, a metric's name or number, or "samples". */
struct error *weighing_choose(const struct profile *profile, const char *sample_index,
                              struct weighing *weighing);

/* Whether the row is of the chosen metric, or is waiting that counts as wall time. */
static inline bool weighing_includes(const struct weighing *weighing, const struct profile *profile,
                                     const struct row *row)
{
    return row->metric == weighing->metric ||
           (weighing->weight == WEIGH_BY_WALL_MICROSECONDS &&
            profile->metrics.items[row->metric].role == METRIC_WAITING);
}

static inline uint64_t weighing_apply(enum default_weight weight, uint64_t count, uint64_t total)
{
    if (weight == WEIGH_BY_WALL_MICROSECONDS)
        return total / MICROSECOND + (total % MICROSECOND >= MICROSECOND / 2);
    return weight == WEIGH_BY_COUNT ? count : total;
}

/* The metric of this name or number; "cycles" also finds "cycles:u". The error lists the choices.
 */
struct error *profile_find_metric(const struct profile *profile, const char *name,
                                  metric_id *found);

/* Whether the metric is a perf event, which has samples of its own. The sample types of pprof all
 * describe the same ones. */
bool metric_is_event(const struct profile *profile, const struct metric *metric);

/* Makes the first perf event the default, unless another has many times its samples. */
void profile_choose_default_event(struct profile *profile);

/* 0 where the metric's totals are not time. */
double metric_nanoseconds_per_unit(const struct profile *profile, const struct metric *metric);

/* `weight` * 10^-decimals, exactly and without needless zeros: "12", "0.4". */
struct short_text format_weight(uint64_t weight, uint32_t decimals);

#endif
