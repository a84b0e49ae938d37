#include "profile/coarsen.h"

#include <math.h>

#include "profile/coarsen_stacks.h"

/* Flame charts and comparisons still need this many steps in the run, up to twice as many. */
enum { FEWEST_TIME_STEPS = 10 };

/* Each step aims this much lower than it must, as one more step costs more than that detail. */
#define MARGIN 1.1

#define TABLE_BYTES(table) ((table).count * (sizeof *(table).items + 2 * sizeof(struct hash_slot)))

size_t profile_footprint(const struct profile *profile)
{
    return profile->strings.arena.bytes + TABLE_BYTES(profile->strings) +
           TABLE_BYTES(profile->modules) + TABLE_BYTES(profile->symbols) +
           TABLE_BYTES(profile->functions) + TABLE_BYTES(profile->frames) +
           TABLE_BYTES(profile->locations) + TABLE_BYTES(profile->stacks) +
           TABLE_BYTES(profile->threads) + TABLE_BYTES(profile->labels) +
           TABLE_BYTES(profile->rows) + profile->timeline.count * sizeof(struct moment);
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
    join_moments(profile, first); /* so that there is less to sort */
    if (first < profile->timeline.count)
        qsort(profile->timeline.items + first, profile->timeline.count - first,
              sizeof(struct moment), compare_moments);
    join_moments(profile, first);
}

/* Also gives back the room that this frees, which the stacks will need. */
static void compact_whole_timeline(struct profile *profile)
{
    __auto_type timeline = &profile->timeline;
    compact_timeline(profile, 0);
    timeline->items = xreallocarray(timeline->items, timeline->count, sizeof *timeline->items);
    timeline->capacity = timeline->count;
}

void profile_round_times(struct profile *profile, size_t first, uint64_t finest_step)
{
    profile->time_step = MAX(profile->time_step, finest_step);
    if (profile->time_step > finest_step)
        compact_timeline(profile, first);
    else
        round_times(profile, first);
}

/* Doubles the step until `wanted` moments are left. Returns false if that changed nothing. */
static bool coarsen_time(struct profile *profile, size_t wanted)
{
    uint64_t end = 0;
    array_for_each (moment, &profile->timeline)
        end = MAX(end, moment->time);
    uint64_t coarsest = end / FEWEST_TIME_STEPS;
    uint64_t step = profile->time_step = MAX(profile->time_step, 1);
    size_t count = profile->timeline.count;
    join_moments(profile, 0); /* a long step spans many flushes */
    while (profile->time_step <= coarsest / 2 && profile->timeline.count > wanted) {
        profile->time_step *= 2;
        round_times(profile, 0);
        join_moments(profile, 0);
    }
    return profile->time_step != step || profile->timeline.count != count;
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
    coarsening->samples = count_samples(profile);
    profile_fold_stacks(profile, coarsening, goes_on);
    compact_whole_timeline(profile);
}

bool profile_coarsen(struct profile *profile, struct coarsening *coarsening, double excess)
{
    excess *= MARGIN;
    double spare_bytes = (double)profile_footprint(profile) * (1 - 1 / excess);
    double wanted = (double)profile->timeline.count - spare_bytes / sizeof(struct moment);
    if (coarsen_time(profile, (size_t)fmax(wanted, 0))) {
        compact_whole_timeline(profile);
        profile->generation++;
        return true;
    }

    /* The first try keeps every function, and the first on new samples as much as fitted before. */
    if (!coarsening->least_weight) {
        coarsening->least_weight = 1;
        coarsening->most_kept = SIZE_MAX;
    } else if (count_samples(profile) == coarsening->samples) {
        if (!coarsening->kept)
            return false;
        coarsening->most_kept = (size_t)((double)coarsening->kept / excess);
    }
    fold(profile, coarsening, true);
    return true;
}

void profile_coarsen_evenly(struct profile *profile, struct coarsening *coarsening)
{
    if (coarsening->least_weight)
        fold(profile, coarsening, false);
}
