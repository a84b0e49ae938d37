#include "compare/measures.h"

#include <math.h>

#include "base/clock.h"
#include "compare/noise.h"

/* The kernel counts resident pages in batches, and maps a file's neighbouring pages as it can. */
#define MEMORY_RESOLUTION (512 << 10)

/* Standard deviations of one pair's ratio, on a noisy machine. */
#define ASSUMED_DEVIATION_TOGETHER 0.02
#define ASSUMED_DEVIATION_OF_MEMORY 0.06

/* Blocking depends on disks and networks. Equal runs differ by this part of it, this part of the
 * wall time and this much besides; with several threads, also by this part of their running. */
#define BLOCKING_WITHIN 0.5
#define BLOCKING_WITHIN_OF_WALL 0.05
#define BLOCKING_WITHIN_TIME (50.0 * MILLISECOND)
#define PARALLEL_WITHIN 0.25
#define LEAST_PARALLELISM 1.1
/* Equal runs differ by this much in their peak, and by more with a garbage collector or threads. */
#define STEADY_PEAK_WITHIN 0.05
#define PEAK_WITHIN 0.2
/* The same for the sums of a sampled heap, and for exact counts. Those also change by a few calls
 * with the size of the environment. */
#define SAMPLED_ALLOCATION_WITHIN 0.05
#define EXACT_ALLOCATION_WITHIN 0.002
#define CALLS_RESOLUTION 100
#define BYTES_RESOLUTION (32 << 10)

static bool is_known(const struct series *series)
{
    return series->sides[HEAD].count;
}

/* The sampled metric's estimate, where that is a measure's in another unit or from other runs. */
static void copy_to_whole(struct comparison *comparison, enum measure measure)
{
    struct estimate *whole = &comparison->whole;
    struct estimate copy = comparison->measures[measure];
    if (strcmp(comparison->unit, "nanoseconds") != 0) {
        copy.base = whole->base;
        copy.head = whole->head;
    }
    *whole = copy;
    comparison->whole_is = measure;
}

/* `usual` unless the recent baselines differ by more, in the series' unit. */
static double allowance(const struct series *series, double usual)
{
    return fmax(usual, series_base_variation(series, usual));
}

static double shrink_towards_zero(double value, double by)
{
    return copysign(fmax(fabs(value) - by, 0), value);
}

/* Bytes and counts are not corrected for the machine. They have changed by what was measured, or
 * by less, as far as equal runs differ. */
static struct estimate unpaired_amount(const struct series *series, double within,
                                       double resolution)
{
    struct estimate amount = estimate_as_measured(series);
    resolution /= amount.base;
    double sure = shrink_towards_zero(
        amount.change, allowance(series, within * amount.base) / amount.base + resolution);
    amount.low = fmax(fmin(amount.change, sure) - (amount.change < 0 || !sure) * resolution, -1);
    amount.high = fmax(amount.change, sure) + (amount.change > 0 || !sure) * resolution;
    estimate_judge(&amount, resolution);
    return amount;
}

static void measure_allocations(struct comparison *comparison, const struct costs *costs)
{
    double within =
        costs->allocations_are_exact ? EXACT_ALLOCATION_WITHIN : SAMPLED_ALLOCATION_WITHIN;
    for (enum measure measure = MEASURE_ALLOCATIONS; measure < MEASURE_COUNT; measure++)
        if (is_known(&costs->measures[measure]))
            comparison->measures[measure] = unpaired_amount(
                &costs->measures[measure], within,
                measure == MEASURE_ALLOCATIONS ? CALLS_RESOLUTION : BYTES_RESOLUTION);
}

/* The pairs stop as soon as a change is known, which gives chance a try after every one. So later
 * tests get a lower level, and all of them together stay below 1%. */
static double level_after(size_t pairs)
{
    const double pairs_at_full_level = 6;
    return TEST_LEVEL * pow(pairs_at_full_level / fmax((double)pairs, pairs_at_full_level), 1.5);
}

void measure_pairs(struct comparison *comparison, const struct costs *costs,
                   const struct paths *paths)
{
    double deviation = comparison->pairing == PAIRING_TOGETHER ? ASSUMED_DEVIATION_TOGETHER
                                                               : ASSUMED_DEVIATION_IN_TURNS;
    const struct pair_noise noises[] = {
        [MEASURE_CPU] = {deviation, TIME_RESOLUTION},
        [MEASURE_WALL] = {deviation, TIME_RESOLUTION},
        [MEASURE_PEAK_MEMORY] = {ASSUMED_DEVIATION_OF_MEMORY, MEMORY_RESOLUTION},
    };
    double level = level_after(comparison->pairs);
    measure_allocations(comparison, costs);
    for (enum measure measure = 0; measure < LENGTH_OF(noises); measure++)
        if (is_known(&costs->measures[measure]))
            comparison->measures[measure] =
                estimate_from_pairs(&costs->measures[measure], noises[measure], level);

    if (paths->is_cpu_time && is_known(&costs->measures[MEASURE_CPU]))
        copy_to_whole(comparison, MEASURE_CPU);
    else if (paths->has_waiting && is_known(&costs->measures[MEASURE_WALL]))
        copy_to_whole(comparison, MEASURE_WALL);
    else if (is_known(&costs->sampled))
        comparison->whole = estimate_from_pairs(
            &costs->sampled,
            (struct pair_noise){paths->kind == METRIC_KIND_TIME ? deviation
                                                                : ASSUMED_DEVIATION_TOGETHER,
                                sum_of_sides(paths->sample_weights)},
            level);
}

double confirm_in_turns(struct comparison *comparison, const timed_pairs *turns)
{
    AUTO_COSTS costs = costs_of_pairs(turns);
    double left = 1;
    for (enum measure measure = MEASURE_CPU; measure <= MEASURE_WALL; measure++) {
        struct estimate *estimate = &comparison->measures[measure];
        if (estimate->verdict != VERDICT_MORE || !is_known(&costs.measures[measure]))
            continue;
        const struct estimate size = estimate_size(&costs.measures[measure]);
        if (size.high >= estimate->low) {
            estimate->low = fmin(estimate->low, size.change);
            if (measure == MEASURE_CPU)
                comparison_add_note(comparison,
                                    "To confirm its size, the two also ran in turns, where CPU "
                                    "time changed by %+.0f%%.",
                                    100 * size.change);
        } else {
            if (measure == MEASURE_CPU) {
                left = fmax(size.change, 0) / estimate->change;
                comparison_add_note(comparison,
                                    "Together on one CPU the change was %+.0f%%, since the two "
                                    "crowd each other's caches; the figures are those in turns.",
                                    100 * estimate->change);
            }
            *estimate = size;
            comparison->pairing = PAIRING_TURNS;
            comparison->pairs = turns->count;
        }
        estimate_judge(estimate, 0);
        if (comparison->whole_is == measure)
            copy_to_whole(comparison, measure);
    }
    return left;
}

static struct estimate unpaired_time(const struct series *series,
                                     const struct share_evidence *shares, double speed_within)
{
    struct estimate time = estimate_as_measured(series);
    double measured = time.change;
    if (shares->change) {
        time.low = fmin(measured, shares->low);
        time.high = fmax(measured, shares->high);
        if (shares->change * measured > 0 && fabs(shares->change) < fabs(measured))
            time.change = shares->change;
    } else {
        double speed = allowance(series, speed_within * time.base) / time.base;
        time.low = fmax(fmin(fmin(measured, 0) - speed, -shares->undetected), -1);
        time.high = fmax(fmax(measured, 0) + speed, shares->undetected);
        time.low = fmin(time.low, measured);
    }
    estimate_judge(&time, 0);
    return time;
}

/* Running changes as CPU time does. What is left is more or less waiting, which the machine's speed
 * does not explain; it may be the code's, or as much of it as is usual may be chance. */
static struct estimate unpaired_wall(const struct costs *costs, const struct estimate *cpu)
{
    struct estimate wall = estimate_as_measured(&costs->measures[MEASURE_WALL]);
    const struct estimate blocked = estimate_as_measured(&costs->blocked);
    double running = wall.base - blocked.base;
    double waiting = wall.head - blocked.base - running * cpu->head / cpu->base;
    bool is_parallel = cpu->base > LEAST_PARALLELISM * running ||
                       cpu->head > LEAST_PARALLELISM * (wall.head - blocked.head);
    double usual = BLOCKING_WITHIN * (blocked.base + blocked.head) / 2 +
                   BLOCKING_WITHIN_OF_WALL * wall.base + BLOCKING_WITHIN_TIME +
                   is_parallel * PARALLEL_WITHIN * running;
    double sure = shrink_towards_zero(waiting, allowance(&costs->blocked, usual));
    wall.change = (running * cpu->change + waiting) / wall.base;
    wall.low = (running * cpu->low + fmin(waiting, sure)) / wall.base;
    wall.high = (running * cpu->high + fmax(waiting, sure)) / wall.base;
    estimate_judge(&wall, TIME_RESOLUTION / wall.base);
    return wall;
}

void measure_unpaired(struct comparison *comparison, const struct costs *costs,
                      const struct paths *paths, const struct share_evidence *shares,
                      bool machines_differ)
{
    struct estimate *measures = comparison->measures;
    double speed_within = machines_differ ? OTHER_MODEL_WITHIN : USUAL_SPEED_WITHIN;
    if (is_known(&costs->measures[MEASURE_CPU]))
        measures[MEASURE_CPU] =
            unpaired_time(&costs->measures[MEASURE_CPU],
                          paths->is_cpu_time ? shares : &(struct share_evidence){0}, speed_within);
    if (is_known(&costs->measures[MEASURE_WALL]))
        measures[MEASURE_WALL] = unpaired_wall(costs, &measures[MEASURE_CPU]);
    if (is_known(&costs->measures[MEASURE_PEAK_MEMORY]))
        measures[MEASURE_PEAK_MEMORY] = unpaired_amount(
            &costs->measures[MEASURE_PEAK_MEMORY],
            costs->peak_is_steady ? STEADY_PEAK_WITHIN : PEAK_WITHIN, MEMORY_RESOLUTION);
    measure_allocations(comparison, costs);

    if (paths->is_cpu_time && is_known(&costs->measures[MEASURE_CPU])) {
        copy_to_whole(comparison, MEASURE_CPU);
    } else if (is_known(&costs->sampled) && paths->kind == METRIC_KIND_TIME) {
        comparison->whole = unpaired_time(&costs->sampled, shares, speed_within);
    } else if (is_known(&costs->sampled)) {
        double chance =
            PROVEN_ERRORS * sqrt(sum_of_sides(paths->sample_weights) / paths->total[BASE]);
        comparison->whole = unpaired_amount(&costs->sampled, fmax(chance, LEAST_CHANGE), 0);
    }
}
