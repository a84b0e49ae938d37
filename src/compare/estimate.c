#include "compare/estimate.h"

#include <math.h>

#include "compare/statistics.h"

#define SIZE_LEVEL 0.1
/* Even on an idle virtual machine, a third of the runs can take a quarter longer than the rest. */
#define UNDISTURBED_PART 0.6
enum { FEWEST_PAIRS_TO_CHOOSE_FROM = 10 };
/* A few pairs may agree by luck, and no machine repeats a run more closely than this. */
#define LEAST_DEVIATION 0.0025
/* For an assumed deviation: the normal distribution's critical value at half of TEST_LEVEL. */
#define ERRORS_OF_ASSUMED_DEVIATION 3.3
/* Two or three pairs often show only half of their spread. */
#define HIDDEN_SPREAD 2.0
/* Beyond so many standard deviations of the recent baselines, a run is unlike them. */
#define USUAL_DEVIATIONS 2.5

void series_deinit(struct series *series)
{
    free(series->sides[BASE].items);
    free(series->sides[HEAD].items);
}

static double mean_between(const double *values, size_t start, size_t end)
{
    double sum = 0;
    for (size_t i = start; i < end; i++)
        sum += values[i];
    return sum / (double)(end - start);
}

size_t series_runs(const struct series *series, enum side side)
{
    return series->sides[side].count - (side == BASE ? series->older_baselines : 0);
}

double series_mean(const struct series *series, enum side side)
{
    size_t runs = series_runs(series, side);
    return runs ? mean_between(series->sides[side].items, 0, runs) : 0;
}

double series_base_variation(const struct series *series, double step)
{
    struct differences differences = {0};
    array_for_each (value, &series->sides[BASE])
        differences_add(&differences, *value);
    double freedom = (double)MAX(differences.values, 2) - 1;
    return USUAL_DEVIATIONS * sqrt(differences_spread(&differences, square(step)) / freedom);
}

struct estimate estimate_as_measured(const struct series *series)
{
    double base = series_mean(series, BASE);
    double head = series_mean(series, HEAD);
    double change = base ? head / base - 1 : 0;
    return (struct estimate){VERDICT_INCONCLUSIVE, change, change, change, base, head};
}

double critical_errors(double level, size_t pairs)
{
    /* The normal distribution's tail falls off as exp(-x * x / 2), or a little faster. */
    if (pairs < FEWEST_PAIRS_WITH_SPREAD)
        return sqrt(square(ERRORS_OF_ASSUMED_DEVIATION) + 2 * log(TEST_LEVEL / level));
    return student_critical_value(level, trimmed_mean_freedom(pairs));
}

struct log_ratio {
    size_t pairs;
    double base;
    struct mean mean;
};

/* `direction` is that of a `struct pair_noise`. */
static struct log_ratio log_ratio_of(const struct series *series, int direction)
{
    size_t pairs = MIN(series_runs(series, BASE), series_runs(series, HEAD));
    AUTO_FREE double *logarithms = xcalloc(SIDES * pairs, sizeof *logarithms);
    double *const sides[SIDES] = {logarithms, logarithms + pairs};
    double sign = direction ?: 1;
    for (enum side side = BASE; side < SIDES; side++) {
        size_t runs = series_runs(series, side);
        for (size_t pair = 0; pair < pairs; pair++)
            sides[side][pair] =
                sign * log(mean_between(series->sides[side].items, pair * runs / pairs,
                                        (pair + 1) * runs / pairs));
    }
    struct log_ratio ratio = {pairs, series_mean(series, BASE)};
    if (direction && pairs >= FEWEST_PAIRS_TO_CHOOSE_FROM) {
        ratio.mean = lower_means_difference(sides[BASE], sides[HEAD], pairs,
                                            (size_t)ceil(UNDISTURBED_PART * (double)pairs));
    } else {
        for (size_t pair = 0; pair < pairs; pair++)
            sides[HEAD][pair] -= sides[BASE][pair];
        ratio.mean = pairs > 1 ? trimmed_mean(sides[HEAD], pairs) : (struct mean){sides[HEAD][0]};
    }
    ratio.mean.value *= sign;
    return ratio;
}

static struct estimate estimate_around(const struct log_ratio *ratio, double margin)
{
    double mean = ratio->mean.value;
    return (struct estimate){VERDICT_INCONCLUSIVE, expm1(mean), expm1(mean - margin),
                             expm1(mean + margin), ratio->base, ratio->base * exp(mean)};
}

static double standard_error(const struct log_ratio *ratio)
{
    return fmax(sqrt(ratio->mean.variance), LEAST_DEVIATION / sqrt((double)ratio->pairs));
}

struct estimate estimate_from_pairs(const struct series *series, struct pair_noise noise,
                                    double level)
{
    const struct log_ratio ratio = log_ratio_of(series, noise.direction);
    double error = standard_error(&ratio);
    double margin =
        ratio.pairs < FEWEST_PAIRS_WITH_SPREAD
            ? critical_errors(level, 0) *
                  fmax(noise.assumed_deviation / sqrt((double)ratio.pairs), HIDDEN_SPREAD * error)
            : student_critical_value(level, ratio.mean.degrees_of_freedom) * error;
    double resolution = noise.resolution / ratio.base;
    struct estimate estimate = estimate_around(&ratio, fmax(margin, log1p(resolution)));
    estimate_judge(&estimate, resolution);
    return estimate;
}

struct estimate estimate_size(const struct series *series)
{
    const struct log_ratio ratio = log_ratio_of(series, 0);
    if (ratio.pairs == 1)
        return estimate_around(&ratio, 1);
    double errors = student_critical_value(SIZE_LEVEL, ratio.mean.degrees_of_freedom);
    return estimate_around(&ratio, errors * standard_error(&ratio));
}

void estimate_set_interval(struct estimate *estimate, double log_low, double log_high)
{
    estimate->low = expm1(log_low);
    estimate->high = expm1(log_high);
}

double estimate_reach(const struct estimate *estimate)
{
    return fmax(-estimate->low, estimate->high);
}

void estimate_judge(struct estimate *estimate, double resolution)
{
    if (estimate->low > 0 && estimate->change >= LEAST_CHANGE)
        estimate->verdict = VERDICT_MORE;
    else if (estimate->high < 0 && estimate->change <= -LEAST_CHANGE)
        estimate->verdict = VERDICT_LESS;
    else if (fabs(estimate->change) < LEAST_CHANGE_OF_RUN + resolution &&
             estimate_reach(estimate) <= SAME_WITHIN + 2 * resolution)
        estimate->verdict = VERDICT_SAME;
    else
        estimate->verdict = VERDICT_INCONCLUSIVE;
}

enum verdict estimate_speed_verdict(const struct estimate *estimate)
{
    if (estimate->verdict == VERDICT_INCONCLUSIVE ||
        (verdict_is_change(estimate->verdict) && fabs(estimate->change) >= LEAST_CHANGE_OF_RUN))
        return estimate->verdict;
    return estimate_reach(estimate) <= SAME_WITHIN ? VERDICT_SAME : VERDICT_INCONCLUSIVE;
}
