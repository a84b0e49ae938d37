#include "compare/noise.h"

#include <math.h>

#include "compare/scatter.h"
#include "compare/statistics.h"

/* The chance of any false alarm among the functions, and in the test of the whole. */
#define FUNCTIONS_ALLOWANCE 0.012
#define WHOLE_ALLOWANCE 0.01

/* Standard deviations of a change that no number of samples lowers: from the layout of code and
 * memory; in the kernel, whose work depends on all else that the machine does; between CPU models;
 * and as a part of the difference in speed, since not all code feels that alike. */
#define LAYOUT_NOISE 0.015
#define KERNEL_NOISE 0.25
#define MODEL_NOISE 0.1
#define SPEED_NOISE 0.1
/* A virtual machine's first use of a page faults in its host, and takes ten times as long. */
#define PAGING_NOISE 1.5
#define WHOLE_NOISE 0.002 /* of a whole run, however well the repeats agree */
/* The standard deviation of one phase of a run against the rest, on a busy machine. */
#define PHASE_NOISE 0.12

/* A timer samples long phases far more exactly than chance would, but no estimate of that is
 * trusted below this part of the variance of independent samples. */
#define LEAST_VARIANCE 0.125
/* Makes the square root of a count nearly normal, even at zero (Anscombe). */
#define ADDED_SAMPLES 0.375
/* Ruling out takes every test to agree, so it needs no correction for their number. */
#define ONE_SIDED_95 1.645
#define GREATEST_CHANGE 1000.0

#define LEAST_TESTED_SHARE 0.005
#define SAME_TEST 0.9 /* a callee that holds this much of its caller is no new test */
/* Times the expected variance, which a few repeated runs often pass by chance. */
#define SPREAD_BY_CHANCE 1.5

enum { FEWEST_SAMPLES_TO_LOWER = 30, ASSUMED_FREEDOM = 3, FEWEST_PAIRS = 5, MANY_STACKS = 10 };

void noise_init(struct noise *noise, const struct paths *paths, const uint8_t *roles,
                bool machines_differ)
{
    AUTO_FREE double *totals = xcalloc(paths->tree.count, sizeof *totals);
    for (size_t id = paths->tree.count; id--;) {
        const struct path *path = &paths->tree.items[id];
        totals[id] += roles[id] & IN_SCOPE ? both(path->self) : 0;
        totals[path->parent] += id ? totals[id] : 0;
    }
    double tests = 0;
    for (path_id id = 1; id < paths->tree.count; id++)
        if (totals[id] >= LEAST_TESTED_SHARE * totals[0] &&
            totals[id] < SAME_TEST * totals[paths->tree.items[id].parent])
            tests += totals[id] / totals[0];
    *noise = (struct noise){paths, machines_differ, .tests_per_sample = fmax(tests, 1)};
}

double noise_allowance(const struct noise *noise, double share)
{
    return FUNCTIONS_ALLOWANCE * fmax(share, LEAST_TESTED_SHARE) / noise->tests_per_sample;
}

/* One side of a measurement, as the mean of its runs. */
struct side_sums {
    struct sums mean;
    double runs;
    double subject;  /* with ADDED_SAMPLES */
    double variance; /* of one run's subject over its reference, relative */
};

static void sum_side(const struct paths *paths, const struct series *series, enum side side,
                     struct side_sums *sums)
{
    *sums = (struct side_sums){.runs = (double)paths->run_counts[side]};
    for (size_t i = 0; i < paths->runs.count; i++)
        if (paths->runs.items[i].side == side)
            sums_add(&sums->mean, &series[i].whole, 1 / sums->runs);
    double sample = paths->sample_weights[side];
    sums->subject = sums->mean.subject + ADDED_SAMPLES * sample;
    sums->variance = sums->runs * sample *
                     fmax(1 / sums->subject + 1 / sums->mean.reference -
                              2 * sums->mean.overlap / sums->subject / sums->mean.reference,
                          0);
}

/* Replaces the variance of independent samples by what the timelines show. */
static void apply_timelines(const struct paths *paths, const struct series *series,
                            struct side_sums sides[SIDES])
{
    double ratio = sides[HEAD].subject / sides[HEAD].mean.reference /
                   (sides[BASE].subject / sides[BASE].mean.reference);
    struct timeline_noise found = blocks_noise(paths, series, ratio);
    for (enum side side = BASE; side < SIDES; side++) {
        double samples = sides[side].subject / paths->sample_weights[side] / sides[side].runs;
        double least = samples < FEWEST_SAMPLES_TO_LOWER ? 1 : LEAST_VARIANCE;
        sides[side].variance =
            fmax(found.variance[side], least * sides[side].variance) + found.drift;
    }
}

/* Repeated runs show all of the noise, but few of them show it poorly. So they raise the variance
 * at once, and lower it only when Student's margin allows. */
static void apply_repeats(const struct paths *paths, const struct series *series, double allowance,
                          struct side_sums sides[SIDES])
{
    size_t freedom = paths->runs.count - SIDES;
    if (!freedom)
        return;
    double seen = 0;
    double expected = 0;
    double subject = 0;
    for (size_t i = 0; i < paths->runs.count; i++) {
        const struct side_sums *side = &sides[paths->runs.items[i].side];
        double part = (side->runs - 1) / side->runs / (double)freedom;
        seen += square((series[i].whole.subject - side->mean.subject) / side->subject -
                       (series[i].whole.reference / side->mean.reference - 1) * side->mean.subject /
                           side->subject) /
                (double)freedom;
        expected += part * side->variance;
        subject += part * side->subject;
    }
    double normal = normal_critical_value(allowance);
    double at_most = seen * square(student_critical_value(allowance, freedom) / normal);
    double excess = fmax(seen - SPREAD_BY_CHANCE * expected, 0) *
                    square(student_critical_value(allowance, freedom + ASSUMED_FREEDOM) / normal);
    bool has_enough = subject >= FEWEST_SAMPLES_TO_LOWER * paths->runs.items[0].sample_weight;
    for (enum side side = BASE; side < SIDES; side++) {
        if (at_most < expected && has_enough)
            sides[side].variance *= fmax(at_most / expected, LEAST_VARIANCE);
        sides[side].variance += excess * fmin(subject / sides[side].subject, 1);
    }
}

/* What the subject shares with the reference cannot move against it. */
static double distinct_part(const struct side_sums sides[SIDES])
{
    const struct sums *base = &sides[BASE].mean;
    const struct sums *head = &sides[HEAD].mean;
    return 1 - (base->overlap + head->overlap) /
                   fmax(base->subject + head->subject, base->reference + head->reference);
}

/* Without a timeline nothing tells whether the subject was a phase of its own. Code that is spread
 * over many stacks mostly is, and it is what moves all together when the machine does. */
static void assume_drift(const struct paths *paths, const uint8_t *roles,
                         struct side_sums sides[SIDES])
{
    double sum = 0;
    double squares = 0;
    for (path_id id = 0; id < paths->tree.count; id++) {
        double weight = roles[id] & IN_SUBJECT ? both(paths->tree.items[id].self) : 0;
        sum += weight;
        squares += square(weight);
    }
    double other_stacks = squares ? square(sum) / squares - 1 : 0;
    double drift = PHASE_NOISE * other_stacks / (other_stacks + MANY_STACKS) * distinct_part(sides);
    sides[BASE].variance += square(drift);
    sides[HEAD].variance += square(drift);
}

static double lasting_variance(const struct noise *noise, const struct side_sums sides[SIDES],
                               const struct measurement *measurement)
{
    double in_kernel = (sides[BASE].mean.kernel + sides[HEAD].mean.kernel) /
                       (sides[BASE].subject + sides[HEAD].subject);
    double paging = (sides[BASE].mean.paging + sides[HEAD].mean.paging) /
                    (sides[BASE].subject + sides[HEAD].subject);
    double scatter =
        noise->scatter * fmax(SCATTER_PART / fmax(measurement->share, LEAST_TESTED_SHARE), 1);
    double speed = fmin(fabs(log(measurement->speed)), M_LN2 / 2);
    double variance = square(KERNEL_NOISE * in_kernel) + square(PAGING_NOISE * paging) +
                      square(SPEED_NOISE * speed) +
                      square(noise->machines_differ ? MODEL_NOISE : 0) + scatter;
    return square(LAYOUT_NOISE) + square(distinct_part(sides)) * variance;
}

/* Fieller's interval for the ratio of two square roots, whose relative errors are `spread`. Unlike
 * logarithms, it holds down to counts of zero. */
static void set_interval(struct estimate *estimate, double ratio, const double spread[SIDES])
{
    double base = square(spread[BASE]);
    double head = square(spread[HEAD]);
    double root = sqrt(fmax(base + head - base * head, 0));
    double low = head < 1 ? ratio * square((1 - head) / (1 + root)) : 0;
    double high = base < 1 ? ratio * square((1 + root) / (1 - base)) : INFINITY;
    estimate->change = fmin(estimate->change, GREATEST_CHANGE);
    estimate->low = fmin(low - 1, estimate->change);
    estimate->high = fmax(fmin(high - 1, GREATEST_CHANGE), estimate->change);
}

struct measurement noise_measure(const struct noise *noise, const uint8_t *roles)
{
    const struct paths *paths = noise->paths;
    AUTO_FREE struct series *series = series_of_runs(paths, roles);
    struct side_sums sides[SIDES];
    sum_side(paths, series, BASE, &sides[BASE]);
    sum_side(paths, series, HEAD, &sides[HEAD]);
    const struct sums *base = &sides[BASE].mean;
    const struct sums *head = &sides[HEAD].mean;
    struct measurement result = {
        .estimate = {.base = base->subject, .head = head->subject},
        .speed = head->reference / base->reference,
        .share = (base->subject + head->subject) / (base->scope + head->scope),
    };
    double allowance = noise_allowance(noise, result.share);
    double shared = lasting_variance(noise, sides, &result);
    if (paths->has_blocks)
        apply_timelines(paths, series, sides);
    else
        assume_drift(paths, roles, sides);
    apply_repeats(paths, series, allowance, sides);

    double critical = normal_critical_value(allowance);
    double spread[SIDES];
    for (enum side side = BASE; side < SIDES; side++)
        spread[side] = critical * sqrt(sides[side].variance / sides[side].runs + shared / 2) / 2;
    double after = head->subject / result.speed;
    result.estimate.change = base->subject ? after / base->subject - 1 : after ? INFINITY : 0;
    set_interval(&result.estimate, sides[HEAD].subject / result.speed / sides[BASE].subject,
                 spread);

    double margin = 2 * hypot(spread[BASE] * base->subject, spread[HEAD] * after) / base->scope;
    result.cost = (after - base->subject) / base->scope;
    result.cost_margin = margin;
    result.ruled_out = fabs(result.cost) + margin / critical * ONE_SIDED_95;
    return result;
}

struct estimate noise_measure_runs(const struct paths *paths, const uint8_t *roles, enum role role)
{
    AUTO_FREE struct series *series = series_of_runs(paths, roles);
    AUTO_FREE double *base = xcalloc(paths->runs.count, sizeof *base);
    double *head = base + paths->run_counts[BASE];
    struct estimate estimate = {0};
    for (size_t i = 0; i < paths->runs.count; i++) {
        const struct path_run *run = &paths->runs.items[i];
        double time = role == IN_SCOPE ? series[i].whole.scope : series[i].whole.reference;
        base[i] = log(fmax(time, run->sample_weight));
        *(run->side == BASE ? &estimate.base : &estimate.head) +=
            time / (double)paths->run_counts[run->side];
    }
    struct mean change;
    size_t pairs = paths->run_counts[BASE];
    if (pairs == paths->run_counts[HEAD] && pairs >= FEWEST_PAIRS) {
        /* Runs that followed each other met much the same machine. */
        for (size_t i = 0; i < pairs; i++)
            head[i] -= base[i];
        change = trimmed_mean(head, pairs);
    } else {
        change =
            mean_difference(trimmed_mean(base, pairs), trimmed_mean(head, paths->run_counts[HEAD]));
    }
    /* Each run may end just before or after a sample. */
    double rounding = paths->sample_weights[BASE] / estimate.base;
    double margin = student_critical_value(WHOLE_ALLOWANCE, change.degrees_of_freedom) *
                    sqrt(change.variance + square(WHOLE_NOISE) + square(rounding));
    estimate.change = expm1(change.value);
    estimate.low = expm1(change.value - margin);
    estimate.high = fmin(expm1(change.value + margin), GREATEST_CHANGE);
    return estimate;
}
