#include "compare/benchmark_estimate.h"

#include <fnmatch.h>
#include <math.h>

#include "base/text.h"
#include "compare/statistics.h"
#include "results/results.h"

/* The chance of a false alarm that estimate_from_pairs() takes in one look. */
#define LEVEL 0.002
/* That of all benchmarks together. Looking again adds little to it, since the pairs do not stop at
 * an alarm but when every benchmark is settled. */
#define LEVEL_OF_ALL 0.01
enum { KNOWN_SPREAD_FREEDOM = 1000, TRIMMED_PART = 10 };

/* Standard deviations of the ratio of two equal runs on a bad day, and how many of them prove a
 * change. */
#define BAD_DAY_OF_SPEED 0.08
#define BAD_DAY_OF_COUNT 0.015
#define BAD_DAY_ERRORS 3.3
#define USUAL_DEVIATIONS 2.5
/* How much two runners differ in speed: with one CPU model, with two, and at the very most. */
#define USUAL_SPEED_WITHIN 0.05
#define OTHER_MODEL_WITHIN 0.25
#define ANY_MACHINE_WITHIN 1.0
/* The change of a figure that was 0. */
#define OPEN_ENDED 999.0
/* Go divides what setting up allocated by the iterations, and rounds. */
#define BYTES_RESOLUTION 1.0
#define SMALLEST_ALLOCATION 8.0

bool benchmark_is_speed(const struct benchmark_change *benchmark)
{
    enum { LONGEST_UNIT = 64 };
    return !strcmp(benchmark->unit, TIME_UNIT) || strlen(benchmark->unit) > LONGEST_UNIT ||
           fnmatch("@(?([kmg]?(i))b|?(kilo|mega|giga)byte?(s)|alloc?(ation)s|count|instructions)"
                   "?(/op|/iter)",
                   benchmark->unit, FNM_CASEFOLD | FNM_EXTMATCH);
}

bool benchmark_tells_time(const struct benchmark_change *benchmark)
{
    AUTO_FREE char *suffix = xasprintf(" (%s)", benchmark->unit);
    return (!strcmp(benchmark->unit, TIME_UNIT) || unit_is_bigger_better(benchmark->unit)) &&
           !text_ends_with(benchmark->name, suffix);
}

double benchmarks_widening(size_t benchmarks, size_t pairs)
{
    size_t freedom = pairs < FEWEST_PAIRS_WITH_SPREAD ? KNOWN_SPREAD_FREEDOM
                                                      : pairs - 2 * (pairs / TRIMMED_PART) - 1;
    return student_critical_value(fmin(LEVEL, LEVEL_OF_ALL / (double)MAX(benchmarks, 1)), freedom) /
           student_critical_value(LEVEL, freedom);
}

static struct estimate as_measured(const struct benchmark_runs *runs)
{
    const struct series *series = &runs->series;
    double base = series_mean(series, BASE, runs->current_runs);
    double head = series_mean(series, HEAD, series->sides[HEAD].count);
    double change = base ? fmin(head / base - 1, OPEN_ENDED) : head ? OPEN_ENDED : 0;
    return (struct estimate){VERDICT_INCONCLUSIVE, change, change, change, base, head};
}

double benchmark_slowdown(const struct benchmark_change *benchmark,
                          const struct benchmark_runs *runs)
{
    const struct estimate measured = as_measured(runs);
    if (!measured.base || !measured.head)
        return NAN;
    return log(measured.head / measured.base) * (benchmark->bigger_is_better ? -1 : 1);
}

static bool is_bytes(const struct benchmark_change *benchmark)
{
    return !strcmp(benchmark->unit, "B/op");
}

struct range {
    double least, most;
};

static struct range range_of(const struct benchmark_runs *runs, enum side side)
{
    struct range range = {INFINITY, 0};
    const double *values = runs->series.sides[side].items;
    for (size_t i = 0; i < (side == BASE ? runs->current_runs : runs->series.sides[HEAD].count);
         i++)
        range = (struct range){fmin(range.least, values[i]), fmax(range.most, values[i])};
    return range;
}

/* No ratio can be taken. A count that was always 0 and now never is has grown; a time of 0 only
 * says that the clock is too coarse. */
static struct estimate estimate_with_zero(const struct benchmark_change *benchmark,
                                          const struct benchmark_runs *runs)
{
    const struct range base = range_of(runs, BASE);
    const struct range head = range_of(runs, HEAD);
    double least = is_bytes(benchmark) ? SMALLEST_ALLOCATION : 0;
    struct estimate estimate = as_measured(runs);
    if (fmax(base.most, head.most) <= fmax(least - BYTES_RESOLUTION, 0))
        return (struct estimate){VERDICT_SAME, .base = estimate.base, .head = estimate.head};
    if (!benchmark_is_speed(benchmark) && !base.most && head.least && head.least >= least)
        estimate.verdict = VERDICT_MORE;
    else if (!benchmark_is_speed(benchmark) && !head.most && base.least && base.least >= least)
        estimate.verdict = VERDICT_LESS;
    else
        estimate.low = -1, estimate.high = OPEN_ENDED;
    return estimate;
}

static void set_interval(struct estimate *estimate, double log_low, double log_high)
{
    estimate->change = fmin(estimate->change, OPEN_ENDED);
    estimate->low = fmin(expm1(log_low), OPEN_ENDED);
    estimate->high = fmin(expm1(log_high), OPEN_ENDED);
}

static struct estimate estimate_paired(const struct benchmark_change *benchmark,
                                       const struct benchmark_runs *runs, double widening)
{
    const struct pair_noise noise = {benchmark_is_speed(benchmark) ? BAD_DAY_OF_SPEED
                                                                   : BAD_DAY_OF_COUNT,
                                     is_bytes(benchmark) ? BYTES_RESOLUTION : 0};
    struct estimate estimate = estimate_from_pairs(&runs->series, noise);
    double middle = log(estimate.head / estimate.base);
    double margin = log1p(estimate.high) - middle;
    double rounding = log1p(noise.resolution / estimate.base);
    margin = fmax(margin, 0) + (widening - 1) * fmax(margin - rounding, 0);
    set_interval(&estimate, middle - margin, middle + margin);
    estimate_judge(&estimate, noise.resolution / estimate.base);
    return estimate;
}

/* A time can be read in two ways: the machines were equally fast, or the typical benchmark is
 * unchanged. The interval covers both readings, and a bad day around them. As for the whole run,
 * `same` holds only if the machines were about as fast. */
static struct estimate estimate_unpaired(const struct benchmark_change *benchmark,
                                         const struct benchmark_runs *runs,
                                         const struct benchmark_conditions *conditions)
{
    struct estimate estimate = as_measured(runs);
    double measured = log(estimate.head / estimate.base);
    double resolution = is_bytes(benchmark) ? BYTES_RESOLUTION / estimate.base : 0;
    bool is_speed = benchmark_is_speed(benchmark);
    double bad_day = BAD_DAY_ERRORS * (is_speed ? BAD_DAY_OF_SPEED : BAD_DAY_OF_COUNT);
    double deviation = series_base_deviation(&runs->series, bad_day * estimate.base);
    double seen = log1p(fmax(USUAL_DEVIATIONS * deviation / estimate.base, runs->repeats_spread));
    double margin = fmax(bad_day * conditions->widening, seen) + log1p(resolution);
    double usual = fmax(seen, log1p(resolution));
    double corrected = measured;
    if (is_speed) {
        bool is_alone = isnan(conditions->typical_slowdown);
        double most = log1p(ANY_MACHINE_WITHIN);
        if (!is_alone)
            corrected -= fmin(fmax(conditions->typical_slowdown, -most), most) *
                         (benchmark->bigger_is_better ? -1 : 1);
        if (is_alone || conditions->machines_differ)
            margin += log1p(OTHER_MODEL_WITHIN);
        usual = fmax(usual,
                     log1p(conditions->machines_differ ? OTHER_MODEL_WITHIN : USUAL_SPEED_WITHIN));
    }
    double low = fmin(measured, corrected);
    double high = fmax(measured, corrected);
    set_interval(&estimate, fmin(low, 0) - usual, fmax(high, 0) + usual);
    estimate_judge(&estimate, resolution);
    if (estimate.verdict == VERDICT_SAME)
        return estimate;
    set_interval(&estimate, low - margin, high + margin);
    estimate_judge(&estimate, resolution);
    return estimate;
}

static enum verdict opposite_of(enum verdict verdict)
{
    return verdict == VERDICT_MORE   ? VERDICT_LESS
           : verdict == VERDICT_LESS ? VERDICT_MORE
                                     : verdict;
}

struct estimate benchmark_estimate(const struct benchmark_change *benchmark,
                                   const struct benchmark_runs *runs,
                                   const struct benchmark_conditions *conditions)
{
    struct estimate estimate = !range_of(runs, BASE).least || !range_of(runs, HEAD).least
                                   ? estimate_with_zero(benchmark, runs)
                               : conditions->is_paired
                                   ? estimate_paired(benchmark, runs, conditions->widening)
                                   : estimate_unpaired(benchmark, runs, conditions);
    if (verdict_is_change(estimate.verdict) && benchmark_is_speed(benchmark) &&
        fabs(estimate.change) < LEAST_CHANGE_OF_RUN)
        estimate.verdict =
            estimate_reach(&estimate) <= SAME_WITHIN ? VERDICT_SAME : VERDICT_INCONCLUSIVE;
    if (benchmark->bigger_is_better)
        estimate.verdict = opposite_of(estimate.verdict);
    return estimate;
}

static double inverse(double change)
{
    return fmin(1 / fmax(1 + change, 1 / OPEN_ENDED) - 1, OPEN_ENDED);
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
