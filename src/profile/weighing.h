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

/* How people read a weight. Both are 0 for one that is shown as a number with its unit. */
struct weight_scale {
    double nanoseconds, bytes; /* for each unit of weight */
};

struct weighing {
    metric_id metric; /* may be past the end in a profile without metrics */
    enum default_weight weight;
    const char *unit; /* borrowed from the profile */
    uint32_t decimals;
    double nanoseconds_per_unit;
    enum metric_kind kind;
    const char *name; /* of what is weighed: "cycles", "wall time" */
    struct weight_scale scale;
};

/* `sample_index` is null for the default, a metric's name or number, or "samples". */
struct error *weighing_choose(const struct profile *profile, const char *sample_index,
                              struct weighing *weighing);

/* Whether the row is of the chosen metric, or is waiting that counts as wall time. */
static inline bool weighing_includes(const struct weighing *weighing, const struct profile *profile,
                                     const struct row *row)
{
    return row->metric == weighing->metric ||
           (weighing->weight == WEIGH_BY_WALL_MICROSECONDS && row_traits(profile, row)->is_off_cpu);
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

struct weight_scale metric_scale(const struct profile *profile, const struct metric *metric);

static inline bool weight_scale_is_known(struct weight_scale scale)
{
    return scale.nanoseconds > 0 || scale.bytes > 0;
}

/* "2.45 s" or "1.50 MiB", for a known scale. The viewer's formatAmount() gives the same text. */
struct short_text weight_scale_format(struct weight_scale scale, double weight);

/* `weight` * 10^-decimals, exactly and without needless zeros: "12", "0.4". */
struct short_text format_weight(uint64_t weight, uint32_t decimals);

#endif
