/* Histories with a known truth, for the unit test and the benchmark of `flame trend`. */
#ifndef FLAME_TESTS_SIMULATED_HISTORY_H
#define FLAME_TESTS_SIMULATED_HISTORY_H

#include <stdio.h>

#include "base/hash.h"
#include "history/trend.h"

enum tails {
    TAILS_NORMAL,
    TAILS_HEAVY,    /* Student's t with 3 degrees of freedom, of the same deviation */
    TAILS_OUTLIERS, /* and one run in 20 takes 10 to 60% longer */
    TAILS_SPELLS,   /* a correlation of 0.5 between one run and the next */
};

enum runners {
    RUNNERS_MIXED,    /* each run gets one of two models, of which one is 25% slower */
    RUNNERS_REPLACED, /* the slower one takes over at some commit, at least 10 from the step */
};

struct scenario {
    size_t commits, series;
    double noise;
    enum tails tails;
    enum runners runners;
    double step, drift; /* of the first series: once, and in each commit */
    size_t followers;   /* how many more series take the step */
    size_t delay;       /* by how many commits later they do */
};

static inline double uniform(uint64_t *seed)
{
    *seed += 0x9e3779b97f4a7c15U;
    return ((double)(hash_mix(hash_mix(0, *seed), *seed >> 32) >> 11) + 0.5) / (double)(1ULL << 53);
}

static inline double normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}

static inline double draw_noise(const struct scenario *scenario, double previous, uint64_t *seed)
{
    double noise = scenario->noise * normal(seed);
    double squares = 0;
    switch (scenario->tails) {
    case TAILS_HEAVY:
        for (int i = 0; i < 3; i++)
            squares += pow(normal(seed), 2);
        return noise / sqrt(squares);
    case TAILS_OUTLIERS:
        return noise + (uniform(seed) < 0.05 ? log(1.1 + 0.5 * uniform(seed)) : 0);
    case TAILS_SPELLS:
        return 0.5 * previous + sqrt(0.75) * noise;
    default:
        return noise;
    }
}

/* Fills an empty history, and returns the first commit after the step, in the middle 80%. */
static inline size_t simulate_history(const struct scenario *scenario, uint64_t *seed,
                                      struct history *history)
{
    double commits = (double)scenario->commits;
    size_t step = (size_t)(commits * (0.1 + 0.8 * uniform(seed)));
    size_t replaced = step;
    while (replaced + 10 > step && replaced < step + 10)
        replaced = (size_t)((commits + 20) * uniform(seed));
    AUTO_FREE double *noises = xcalloc(scenario->series, sizeof *noises);
    for (size_t i = 0; i < scenario->commits; i++) {
        char text[64];
        for (size_t digit = 0; digit < 40; digit += 8)
            snprintf(text + digit, 9, "%08x", (unsigned)(uniform(seed) * UINT32_MAX));
        bool is_slow = scenario->runners == RUNNERS_MIXED ? uniform(seed) < 0.5 : i >= replaced;
        history_append(history, text)->machine = history_string(history, is_slow ? "slow" : "fast");
        for (size_t series = 0; series < scenario->series; series++) {
            noises[series] = draw_noise(scenario, noises[series], seed);
            double value = 1e6 * exp(noises[series]) * (is_slow ? 1.25 : 1);
            if (!series)
                value *= pow(1 + scenario->drift, (double)i);
            if (series <= scenario->followers && i >= step + (series ? scenario->delay : 0))
                value *= 1 + scenario->step;
            snprintf(text, sizeof text, "benchmark %zu", series);
            history_set(history,
                        (struct history_series){SERIES_BENCHMARK, false, text, "nanoseconds"},
                        value);
        }
    }
    return step;
}

/* Each is a part of all trials. */
struct rates {
    double found;       /* the step, within two commits */
    double covered;     /* the step, in its stated range of commits */
    double false_steps; /* a step more than there is */
    double drifts;
    double split; /* steps at more than one commit */
};

static inline struct rates simulate_rates(const struct scenario *scenario, size_t trials)
{
    struct rates rates = {0};
    uint64_t seed = 1;
    for (size_t trial = 0; trial < trials; trial++) {
        AUTO_HISTORY history = {0};
        history_init(&history);
        long truth = (long)simulate_history(scenario, &seed, &history);
        AUTO_TREND trend = trend_of(&history);
        bool is_found = false;
        bool is_covered = false;
        bool is_false = false;
        bool is_split = false;
        array_for_each (step, &trend.steps) {
            bool may_be_true = scenario->step && step->of == trend.series.items;
            is_found |= may_be_true && labs(step->point.commit - truth) <= 2;
            is_covered |=
                may_be_true && step->point.earliest <= truth && truth <= step->point.latest;
            is_false |= !scenario->step || step->of > trend.series.items + scenario->followers ||
                        step->of->fit.steps.count > 1;
            is_split |= step->point.commit != trend.steps.items->point.commit;
        }
        const struct series_trend *largest = trend_largest_drift(&trend);
        rates.found += is_found / (double)trials;
        rates.covered += is_covered / (double)trials;
        rates.false_steps += is_false / (double)trials;
        rates.split += is_split / (double)trials;
        rates.drifts += (largest && trend_drifts(largest)) / (double)trials;
    }
    return rates;
}

#endif
