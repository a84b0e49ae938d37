#include "compare/benchmark_estimate.h"

#include <math.h>

#include "base/text.h"
#include "results/results.h"

/* The chance of a false alarm in all benchmarks together. Looking again adds little to it, since
 * the pairs do not stop at an alarm but when every benchmark is settled. */
#define LEVEL_OF_ALL 0.01
/* The standard deviation of the ratio of two equal runs' sizes or counts. */
#define ASSUMED_DEVIATION_OF_COUNT 0.015
/* How much two runners differ in speed at the very most. */
#define ANY_MACHINE_WITHIN 1.0
/* Go divides what setting up allocated by the iterations, and rounds. */
#define BYTES_PER_OPERATION_RESOLUTION 1.0
#define SMALLEST_ALLOCATION 8.0

bool benchmark_is_speed(const struct benchmark_change *benchmark)
{
    return !strcmp(benchmark->unit, TIME_UNIT) ||
           !unit_matches("@(?([kmg]?(i))b|?(kilo|mega|giga)byte?(s)|alloc?(ation)s|count|"
                         "instructions)?(/op|/iter)",
                         benchmark->unit);
}

bool benchmark_tells_time(const struct benchmark_change *benchmark)
{
    AUTO_FREE char *suffix = xasprintf(" (%s)", benchmark->unit);
    return (!strcmp(benchmark->unit, TIME_UNIT) || unit_is_bigger_better(benchmark->unit)) &&
           !text_ends_with(benchmark->name, suffix);
}

/* A rate that grows is a cost that falls. */
static int sign_of_cost(const struct benchmark_change *benchmark)
{
    return benchmark->bigger_is_better ? -1 : 1;
}

double benchmark_slowdown(const struct benchmark_change *benchmark, const struct series *series)
{
    const struct estimate measured = estimate_as_measured(series);
    return measured.base && measured.head
               ? log(measured.head / measured.base) * sign_of_cost(benchmark)
               : NAN;
}

static struct pair_noise noise_of(const struct benchmark_change *benchmark)
{
    if (!benchmark_is_speed(benchmark))
        return (struct pair_noise){
            ASSUMED_DEVIATION_OF_COUNT,
            strcmp(benchmark->unit, "B/op") ? 0 : BYTES_PER_OPERATION_RESOLUTION};
    return (struct pair_noise){ASSUMED_DEVIATION_IN_TURNS, 0,
                               benchmark_tells_time(benchmark) ? sign_of_cost(benchmark) : 0};
}

struct range {
    double least, most;
};

static struct range range_of(const struct series *series, enum side side)
{
    struct range range = {INFINITY, 0};
    const double *values = series->sides[side].items;
    for (size_t i = 0; i < series_runs(series, side); i++)
        range = (struct range){fmin(range.least, values[i]), fmax(range.most, values[i])};
    return range;
}

/* No ratio can be taken. A count that was always 0 and now never is has grown; a time of 0 only
 * says that the clock is too coarse. */
static struct estimate estimate_with_zero(const struct benchmark_change *benchmark,
                                          const struct series *series)
{
    const struct range base = range_of(series, BASE);
    const struct range head = range_of(series, HEAD);
    double resolution = noise_of(benchmark).resolution;
    double least = resolution ? SMALLEST_ALLOCATION : 0;
    struct estimate estimate = estimate_as_measured(series);
    if (fmax(base.most, head.most) <= least - resolution)
        return (struct estimate){VERDICT_SAME, .base = estimate.base, .head = estimate.head};
    if (!base.most)
        estimate.change = estimate.low = estimate.high = UNBOUNDED_CHANGE;
    if (!benchmark_is_speed(benchmark) && !base.most && head.least && head.least >= least)
        estimate.verdict = VERDICT_MORE;
    else if (!benchmark_is_speed(benchmark) && !head.most && base.least && base.least >= least)
        estimate.verdict = VERDICT_LESS;
    else
        estimate.low = -1, estimate.high = UNBOUNDED_CHANGE;
    return estimate;
}

/* A time can be read in two ways: the machines were equally fast, or the typical benchmark is
 * unchanged. The interval covers both readings, and a noisy run around them. As for the whole run,
 * `same` holds only if the machines were about as fast. */
static struct estimate estimate_unpaired(const struct benchmark_change *benchmark,
                                         const struct benchmark_runs *runs,
                                         const struct benchmark_conditions *conditions,
                                         double level)
{
    struct estimate estimate = estimate_as_measured(&runs->series);
    const struct pair_noise noise = noise_of(benchmark);
    double resolution = noise.resolution / estimate.base;
    double assumed = critical_errors(level, 0) * noise.assumed_deviation;
    double variation = series_base_variation(&runs->series, assumed * estimate.base);
    double seen = log1p(fmax(variation / estimate.base, runs->repeats_spread));
    /* Logarithms: how far the interval reaches for `same`, and how far for a change. */
    double usual = fmax(seen, log1p(resolution));
    double margin = fmax(assumed, seen) + log1p(resolution);
    double measured = log(estimate.head / estimate.base);
    double corrected = measured;
    if (benchmark_is_speed(benchmark)) {
        bool is_alone = isnan(conditions->typical_slowdown);
        double most = log1p(ANY_MACHINE_WITHIN);
        if (!is_alone)
            corrected -=
                fmin(fmax(conditions->typical_slowdown, -most), most) * sign_of_cost(benchmark);
        if (is_alone || conditions->machines_differ)
            margin += log1p(OTHER_MODEL_WITHIN);
        usual = fmax(usual,
                     log1p(conditions->machines_differ ? OTHER_MODEL_WITHIN : USUAL_SPEED_WITHIN));
    }
    double low = fmin(measured, corrected);
    double high = fmax(measured, corrected);
    estimate_set_interval(&estimate, fmin(low, 0) - usual, fmax(high, 0) + usual);
    estimate_judge(&estimate, resolution);
    if (estimate.verdict == VERDICT_SAME)
        return estimate;
    estimate_set_interval(&estimate, low - margin, high + margin);
    estimate_judge(&estimate, resolution);
    return estimate;
}

struct estimate benchmark_estimate(const struct benchmark_change *benchmark,
                                   const struct benchmark_runs *runs,
                                   const struct benchmark_conditions *conditions)
{
    const struct series *series = &runs->series;
    double level = fmin(TEST_LEVEL, LEVEL_OF_ALL / (double)conditions->benchmarks);
    struct estimate estimate;
    if (!range_of(series, BASE).least || !range_of(series, HEAD).least)
        estimate = estimate_with_zero(benchmark, series);
    else if (conditions->is_paired)
        estimate = estimate_from_pairs(series, noise_of(benchmark), level);
    else
        estimate = estimate_unpaired(benchmark, runs, conditions, level);
    estimate.change = fmin(estimate.change, UNBOUNDED_CHANGE);
    estimate.low = fmin(estimate.low, UNBOUNDED_CHANGE);
    estimate.high = fmin(estimate.high, UNBOUNDED_CHANGE);
    if (benchmark_is_speed(benchmark))
        estimate.verdict = estimate_speed_verdict(&estimate);
    if (benchmark->bigger_is_better && verdict_is_change(estimate.verdict))
        estimate.verdict = estimate.verdict == VERDICT_MORE ? VERDICT_LESS : VERDICT_MORE;
    return estimate;
}

static double inverse(double change)
{
    return fmin(1 / fmax(1 + change, 1 / UNBOUNDED_CHANGE) - 1, UNBOUNDED_CHANGE);
}

struct estimate benchmark_as_cost(const struct benchmark_change *benchmark,
                                  struct estimate estimate)
{
    if (!benchmark->bigger_is_better)
        return estimate;
    return (struct estimate){estimate.verdict,       inverse(estimate.change),
                             inverse(estimate.high), inverse(estimate.low),
                             estimate.base,          estimate.head};
}

struct estimate benchmark_worsening(const struct benchmark_change *benchmark)
{
    const struct estimate *own = &benchmark->estimate;
    if (!benchmark->bigger_is_better)
        return *own;
    return (struct estimate){own->verdict, -own->change, -own->high,
                             -own->low,    own->base,    own->head};
}
