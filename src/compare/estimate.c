#include "compare/estimate.h"

#include <math.h>

#include "compare/statistics.h"

/* The chance of a false alarm in one look at up to LOOKS_AT_FULL_LEVEL pairs. Later looks get less,
 * in proportion, so that all looks together stay below 1%. */
#define LEVEL 0.002
enum { LOOKS_AT_FULL_LEVEL = 6 };
#define SIZE_LEVEL 0.1
/* A few pairs may agree by luck, and no machine repeats a run more closely than this. */
#define LEAST_DEVIATION 0.0025
/* For an assumed deviation: the normal distribution's critical value at 0.1%. */
#define BAD_DAY_ERRORS 3.3
/* Two or three pairs often show only half of their spread. */
#define HIDDEN_SPREAD 2.0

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

double series_mean(const struct series *series, enum side side, size_t count)
{
    return mean_between(series->sides[side].items, 0, count);
}

double series_base_deviation(const struct series *series, double step)
{
    struct differences differences = {0};
    array_for_each (value, &series->sides[BASE])
        differences_add(&differences, *value);
    double freedom = (double)MAX(differences.values, 2) - 1;
    return sqrt(differences_spread(&differences, square(step)) / freedom);
}

struct log_ratio {
    size_t pairs;
    double base;
    struct mean mean;
};

static struct log_ratio log_ratio_of(const struct series *series)
{
    size_t pairs = MIN(series->sides[BASE].count, series->sides[HEAD].count);
    AUTO_FREE double *ratios = xcalloc(pairs, sizeof *ratios);
    for (size_t pair = 0; pair < pairs; pair++) {
        double values[SIDES];
        for (enum side side = BASE; side < SIDES; side++) {
            size_t runs = series->sides[side].count;
            values[side] = mean_between(series->sides[side].items, pair * runs / pairs,
                                        (pair + 1) * runs / pairs);
        }
        ratios[pair] = log(values[HEAD] / values[BASE]);
    }
    return (struct log_ratio){pairs, series_mean(series, BASE, series->sides[BASE].count),
                              pairs > 1 ? trimmed_mean(ratios, pairs) : (struct mean){ratios[0]}};
}

static struct estimate estimate_around(const struct log_ratio *ratio, double margin)
{
    double mean = ratio->mean.value;
    return (struct estimate){VERDICT_INCONCLUSIVE, expm1(mean), expm1(mean - margin),
                             expm1(mean + margin), ratio->base, ratio->base * exp(mean)};
}

static double student_margin(const struct log_ratio *ratio, double level)
{
    double error = fmax(sqrt(ratio->mean.variance), LEAST_DEVIATION / sqrt((double)ratio->pairs));
    return error * student_critical_value(level, ratio->mean.degrees_of_freedom);
}

struct estimate estimate_from_pairs(const struct series *series, struct pair_noise noise)
{
    const struct log_ratio ratio = log_ratio_of(series);
    double pairs = (double)ratio.pairs;
    double margin = ratio.pairs < FEWEST_PAIRS_WITH_SPREAD
                        ? BAD_DAY_ERRORS * fmax(noise.bad_day / sqrt(pairs),
                                                HIDDEN_SPREAD * sqrt(ratio.mean.variance))
                        : student_margin(&ratio, LEVEL * fmin(1, LOOKS_AT_FULL_LEVEL / pairs));
    double resolution = noise.resolution / ratio.base;
    struct estimate estimate = estimate_around(&ratio, fmax(margin, log1p(resolution)));
    estimate_judge(&estimate, resolution);
    return estimate;
}

struct estimate estimate_size(const struct series *series)
{
    const struct log_ratio ratio = log_ratio_of(series);
    return estimate_around(&ratio, ratio.pairs > 1 ? student_margin(&ratio, SIZE_LEVEL) : 1);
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
