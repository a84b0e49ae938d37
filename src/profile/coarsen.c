#include "profile/coarsen.h"

#include <math.h>

#include "profile/coarsen_stacks.h"

/* Flame charts and comparisons still need this many steps in the run, up to twice as many. */
enum { FEWEST_TIME_STEPS = 16 };

#define LEAST_WEIGHT_GROWTH 1.1
/* Times the number of samples: even a stack that is favoured for being new weighs less. */
#define HEAVIER_THAN_ANY 64.0

#define TABLE_BYTES(table) ((table).count * (sizeof *(table).items + 2 * sizeof(struct hash_slot)))

size_t profile_footprint(const struct profile *profile)
{
    return profile->strings.arena.bytes + TABLE_BYTES(profile->strings) +
           TABLE_BYTES(profile->modules) + TABLE_BYTES(profile->functions) +
           TABLE_BYTES(profile->frames) + TABLE_BYTES(profile->locations) +
           TABLE_BYTES(profile->stacks) + TABLE_BYTES(profile->threads) +
           TABLE_BYTES(profile->labels) + TABLE_BYTES(profile->rows) +
           profile->timeline.count * sizeof(struct moment);
}

/* Joins each moment to its row's previous one if their times are equal. */
static void join_moments(struct profile *profile, size_t first)
{
    AUTO_FREE struct moment **latest = xcalloc(profile->rows.count, sizeof(struct moment *));
    size_t kept = first;
    for (size_t i = first; i < profile->timeline.count; i++) {
        const struct moment moment = profile->timeline.items[i];
        struct moment *previous = latest[moment.row];
        if (previous && previous->time == moment.time &&
            moment.count <= UINT32_MAX - previous->count) {
            previous->count += moment.count;
            previous->total += moment.total;
        } else {
            latest[moment.row] = &profile->timeline.items[kept++];
            *latest[moment.row] = moment;
        }
    }
    profile->timeline.count = kept;
}

static int compare_moments(const void *left, const void *right)
{
    const struct moment *a = left;
    const struct moment *b = right;
    return COMPARE(a->time, b->time) ?: COMPARE(a->row, b->row);
}

static void round_times(struct profile *profile, size_t first)
{
    for (size_t i = first; i < profile->timeline.count; i++)
        profile->timeline.items[i].time -= profile->timeline.items[i].time % profile->time_step;
}

static void compact_timeline(struct profile *profile, size_t first)
{
    round_times(profile, first);
    join_moments(profile, first);
    if (first < profile->timeline.count)
        qsort(profile->timeline.items + first, profile->timeline.count - first,
              sizeof(struct moment), compare_moments);
}

void profile_round_times(struct profile *profile, size_t first, uint64_t finest_step)
{
    profile->time_step = MAX(profile->time_step, finest_step);
    if (profile->time_step > finest_step)
        compact_timeline(profile, first);
    else
        round_times(profile, first);
}

/* Doubles the step until `wanted` moments are left. Returns false if it is at its coarsest. */
static bool coarsen_time(struct profile *profile, size_t wanted)
{
    uint64_t end = 0;
    array_for_each (moment, &profile->timeline)
        end = MAX(end, moment->time);
    uint64_t coarsest = end / FEWEST_TIME_STEPS;
    uint64_t before = profile->time_step = MAX(profile->time_step, 1);
    while (profile->time_step <= coarsest / 2 && profile->timeline.count > wanted) {
        profile->time_step *= 2;
        round_times(profile, 0);
        join_moments(profile, 0);
    }
    return profile->time_step != before;
}

static uint64_t count_samples(const struct profile *profile)
{
    uint64_t count = 0;
    array_for_each (metric, &profile->metrics)
        count += metric->count;
    return count;
}

static void fold(struct profile *profile, struct coarsening *coarsening, bool goes_on)
{
    compact_timeline(profile, 0);
    profile_fold_stacks(profile, coarsening, goes_on);
    compact_timeline(profile, 0);
    coarsening->folded_samples = count_samples(profile);
}

bool profile_coarsen(struct profile *profile, struct coarsening *coarsening, double excess)
{
    /* Moments are only part of the whole, so they must shrink by more than it. */
    double footprint = (double)profile_footprint(profile);
    double spare_moments = (footprint - footprint / excess) / sizeof(struct moment);
    double wanted = fmin((double)profile->timeline.count - spare_moments,
                         (double)profile->timeline.count / LEAST_WEIGHT_GROWTH);
    if (coarsen_time(profile, (size_t)fmax(wanted, 0))) {
        compact_timeline(profile, 0);
        profile->generation++;
        return true;
    }

    uint64_t samples = count_samples(profile);
    if (coarsening->least_weight > HEAVIER_THAN_ANY * (double)(samples + 1))
        return false;
    /* The weight that sufficed last time is tried first on the samples that came since. */
    if (!coarsening->least_weight)
        coarsening->least_weight = 1;
    else if (samples == coarsening->folded_samples)
        coarsening->least_weight *= fmax(sqrt(excess), LEAST_WEIGHT_GROWTH);
    fold(profile, coarsening, true);
    return true;
}

void profile_coarsen_evenly(struct profile *profile, struct coarsening *coarsening)
{
    if (coarsening->least_weight)
        fold(profile, coarsening, false);
}
