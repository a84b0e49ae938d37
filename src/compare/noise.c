#include "compare/noise.h"

#include <math.h>

#include "compare/statistics.h"

/* The dispersion of one run. That of a stored baseline is a noisy machine's: equal runs of Lua on a
 * busy machine, whose garbage collector took from 7 to 13% of the run, stay within 3 standard
 * errors. */
static const double usual_dispersions[] = {
    [PAIRING_NONE] = 0.00225, [PAIRING_TOGETHER] = 0.00002, [PAIRING_TURNS] = 0.0005};

/* The usual dispersion weighs as much as so many runs, since a few quiet ones prove little. Noisy
 * ones are believed at once. */
enum { PRIOR_RUNS = 6 };

/* Adds Pearson's statistic for each function's share, less what sampling explains, and returns its
 * degrees of freedom. */
static size_t add_dispersions(struct noise *noise, const struct paths *paths, enum side side,
                              double usual)
{
    AUTO_FREE struct differences(*spreads)[PARTS] = xcalloc(paths->names.count, sizeof *spreads);
    size_t runs = 0;
    double sampling = 0;
    bool has_older = false;
    array_for_each (run, &paths->runs) {
        if (run->side != side || !run->total)
            continue;
        runs++;
        has_older |= run->is_older;
        sampling += run->sample_weight / run->total;
        AUTO_FREE side_weights *shares = xcalloc(paths->tree.count, sizeof *shares);
        array_for_each (part, &run->weights)
            shares[part->path][side] += part->weight / run->total;
        AUTO_FREE struct function_sums *sums = sum_functions(paths, shares);
        for (string_id name = 0; name < paths->names.count; name++) {
            const double parts[PARTS] = {sums[name].owned[side], sums[name].total[side]};
            for (enum part part = 0; part < PARTS; part++)
                differences_add(&spreads[name][part], parts[part]);
        }
    }
    sampling /= (double)MAX(runs, 1);
    /* Among older baselines, a difference that would be called a change is one. */
    double step = has_older ? 2 * square(PROVEN_ERRORS) * (sampling + usual) : INFINITY;
    for (string_id name = 0; runs > 1 && name < paths->names.count; name++) {
        for (enum part part = 0; part < PARTS; part++) {
            const struct differences *shares = &spreads[name][part];
            double mean = shares->sum / (double)runs;
            double binomial = mean * (1 - mean);
            if (binomial > sampling)
                noise->dispersions[name][part] +=
                    fmax(differences_spread(shares, step * binomial) / binomial -
                             sampling * (double)(runs - 1),
                         0);
        }
    }
    return runs ? runs - 1 : 0;
}

void noise_init(struct noise *noise, const struct paths *paths, enum pairing pairing)
{
    /* Bytes and counts do not depend on the neighbours. */
    double usual = usual_dispersions[paths->kind == METRIC_KIND_TIME ? pairing : PAIRING_TOGETHER];
    *noise = (struct noise){
        .sample_weights = {paths->sample_weights[BASE], paths->sample_weights[HEAD]},
        .run_weight = fmin(paths->total[BASE], paths->total[HEAD]),
        .dispersions = xcalloc(paths->names.count, sizeof *noise->dispersions),
    };
    /* What varies from one pair run together to the next is shared by both of its runs. */
    size_t freedom = 0;
    for (enum side side = BASE; pairing != PAIRING_TOGETHER && side < SIDES; side++)
        freedom += paths->runs.count > SIDES ? add_dispersions(noise, paths, side, usual) : 0;

    /* Repeats on one side meet the same neighbours, so only pairs average it out. */
    double pairs = pairing ? (double)MIN(paths->run_counts[BASE], paths->run_counts[HEAD]) : 1;
    noise->usual_dispersion = usual / pairs;
    for (string_id name = 0; name < paths->names.count; name++) {
        for (enum part part = 0; part < PARTS; part++) {
            double *sum = &noise->dispersions[name][part];
            double blended = (PRIOR_RUNS * usual + *sum) / (double)(PRIOR_RUNS + freedom);
            /* Like Student's t, the last factor allows for how few runs the spread comes from. */
            double observed = freedom ? *sum / (double)freedom * (1 + 2 / (double)freedom) : 0;
            *sum = fmax(blended, observed) / pairs;
        }
    }
}

void noise_deinit(struct noise *noise)
{
    free(noise->dispersions);
}

/* The variance of a weight is the weight times this. */
static double variance_factor(const struct noise *noise, double dispersion, enum side side)
{
    return noise->sample_weights[side] + dispersion * noise->run_weight;
}

struct machine_factor machine_factor_of_change(const side_weights sampled,
                                               const struct estimate *change,
                                               double least_deviation)
{
    double error = log((1 + change->high) / (1 + change->change)) / PROVEN_ERRORS;
    return (struct machine_factor){sampled[HEAD] / sampled[BASE] / (1 + change->change),
                                   square(error) + square(least_deviation)};
}

struct machine_factor noise_machine_factor(const struct noise *noise, struct machine_factor prior,
                                           const side_weights unchanged)
{
    if (unchanged[BASE] <= 0 || unchanged[HEAD] <= 0)
        return prior;
    double variance = 0;
    for (enum side side = BASE; side < SIDES; side++)
        variance += variance_factor(noise, noise->usual_dispersion, side) / unchanged[side];
    double trust = prior.variance / (prior.variance + variance);
    return (struct machine_factor){pow(unchanged[HEAD] / unchanged[BASE], trust) *
                                       pow(prior.value, 1 - trust),
                                   trust * variance};
}

/* Square roots of Poisson counts have a constant variance, also near 0. */
struct shift noise_test(const struct noise *noise, double dispersion, const side_weights weights,
                        struct machine_factor machine)
{
    double expected = machine.value * weights[BASE];
    double error = sqrt(variance_factor(noise, dispersion, HEAD) +
                        variance_factor(noise, dispersion, BASE) * machine.value +
                        machine.variance * expected) /
                   2;
    double root = sqrt(weights[HEAD]);
    return (struct shift){
        .expected = expected,
        .excess = weights[HEAD] - expected,
        .errors = (root - sqrt(expected)) / error,
        .low = square(fmax(root - PROVEN_ERRORS * error, 0)) - expected,
        .high = square(root + PROVEN_ERRORS * error) - expected,
    };
}
