#include "compare/plan.h"

#include <math.h>

#include "compare/benchmark_estimate.h"
#include "compare/costs.h"
#include "compare/statistics.h"

/* Equal code is settled when this much is ruled out. A change is, when its interval reaches no
 * further from it than that, or than this part of it. */
#define WANTED_PRECISION 0.02
#define WANTED_PART_OF_CHANGE 0.25

/* Blaming a change of C takes about this many samples a side, over C squared. */
#define SAMPLES_FOR_BLAME 64.0
enum { FEWEST_BLAME_SAMPLES = 2000, MOST_BLAME_SAMPLES = 50000, MOST_SAMPLED_PAIRS = 20 };
enum { BLAME_FREQUENCY = 4999, PAIRS_FOR_PARTS = 6 };
enum { PAIRS_OF_TIMED_WORKLOAD = 3, FEWEST_CONFIRMING_PAIRS = 3, MOST_CONFIRMING_PAIRS = 16 };
/* Every pair of a harness is sampled, since the budget seldom has room for two kinds. */
enum { BENCHMARK_FREQUENCY = 2999, MOST_BENCHMARK_PAIRS = 50 };
/* More have never settled anything, and the evidence has to stay small. */
enum { MOST_PAIRS = 1000 };

static bool holds(const struct estimate *estimate, const struct limit *limit)
{
    return limit->is_set && estimate->low <= limit->change && limit->change < estimate->high;
}

/* The verdict is not asked for, since it is withdrawn where code only moved. */
static bool has_changed(const struct estimate *estimate)
{
    return (estimate->low > 0 || estimate->high < 0) && fabs(estimate->change) >= LEAST_CHANGE;
}

static bool is_settled(const struct estimate *estimate)
{
    if (!has_changed(estimate))
        return estimate_reach(estimate) <= WANTED_PRECISION;
    return (estimate->high - estimate->low) / 2 <=
           fmax(WANTED_PRECISION, WANTED_PART_OF_CHANGE * fabs(estimate->change));
}

/* A command of a few milliseconds is never measured to within the wanted precision. */
static bool is_at_resolution(const struct estimate *estimate)
{
    return (estimate->change - estimate->low) * estimate->base <= TIME_RESOLUTION;
}

static double samples_for_blame(double change)
{
    return fmin(fmax(SAMPLES_FOR_BLAME / square(change), FEWEST_BLAME_SAMPLES), MOST_BLAME_SAMPLES);
}

static bool has_open_benchmark(const struct comparison *comparison, const struct gate *gate)
{
    array_for_each (benchmark, &comparison->benchmarks) {
        const struct estimate *estimate = &benchmark->estimate;
        if (benchmark->presence != PRESENT_IN_BOTH || !estimate->base || !estimate->head)
            continue;
        const struct estimate worsening = benchmark_worsening(benchmark);
        const struct limit *limit = gate_limit_of(gate, benchmark);
        bool lacks_samples = benchmark->samples && !benchmark->cause &&
                             benchmark->samples < samples_for_blame(estimate->change);
        if (!estimate->verdict || (benchmark_is_speed(benchmark) && !is_settled(estimate)) ||
            lacks_samples || (holds(&worsening, limit) && worsening.change > limit->change))
            return true;
    }
    return false;
}

size_t plan_most_pairs(const struct comparison *comparison)
{
    return comparison->follows_benchmarks ? MOST_BENCHMARK_PAIRS
           : comparison->needs_samples    ? MOST_SAMPLED_PAIRS
                                          : MOST_PAIRS;
}

static bool needs_more_pairs(const struct comparison *comparison, size_t pairs,
                             const struct plan_options *options)
{
    if (options->repeat)
        return pairs < options->repeat;
    if (has_open_benchmark(comparison, options->gate) && pairs < MOST_BENCHMARK_PAIRS)
        return true;
    if (comparison->follows_benchmarks)
        return pairs < FEWEST_PAIRS_WITH_SPREAD;
    if (comparison->timed)
        return pairs < PAIRS_OF_TIMED_WORKLOAD;
    if (pairs < FEWEST_PAIRS_WITH_SPREAD)
        return true;
    bool is_open = comparison->needs_samples && !is_settled(&comparison->whole);
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct estimate *estimate = &comparison->measures[measure];
        is_open |= measure <= MEASURE_WALL && !is_settled(estimate) && !is_at_resolution(estimate);
        /* Only a change that seems past its limit is worth the wait. */
        const struct limit *limit = &options->gate->measures[measure];
        is_open |= holds(estimate, limit) && estimate->change > limit->change;
    }
    const struct limit *bare = &options->gate->sampled;
    is_open |= holds(&comparison->whole, bare) && comparison->whole.change > bare->change;
    return is_open && pairs < plan_most_pairs(comparison);
}

static bool needs_more_samples(const struct evidence *evidence, const struct comparison *comparison)
{
    const struct estimate *cpu = &comparison->measures[MEASURE_CPU];
    const struct estimate *wall = &comparison->measures[MEASURE_WALL];
    const struct runs *head = &evidence->profiles[HEAD];
    bool has_change = has_changed(cpu) || has_changed(wall);
    if (!evidence->timings->sampled)
        return has_change || comparison->has_parts;
    if (comparison->has_parts && head->count < PAIRS_FOR_PARTS)
        return true;
    if (!has_change)
        return false;
    double samples = 0;
    for (size_t i = 0; i < head->count; i++)
        array_for_each (metric, &head->items[i].metrics)
            samples += (double)metric->count;
    double change = fmax(fabs(cpu->change), fabs(wall->change));
    return samples < samples_for_blame(change) && head->count < MOST_SAMPLED_PAIRS &&
           !comparison->waiting_changed;
}

/* Whether the pairs in turns leave open on which side of a limit the change lies. */
static bool needs_confirmation(const struct timings *timings, const struct comparison *comparison,
                               const struct gate *gate)
{
    if (!timings->turns.count) {
        struct gate on_time = {.is_on = true, .sampled = gate->sampled};
        memcpy(on_time.measures, gate->measures, (MEASURE_WALL + 1) * sizeof *gate->measures);
        return gate_fails(&on_time, comparison);
    }
    if (timings->turns.count < FEWEST_CONFIRMING_PAIRS)
        return true;
    AUTO_COSTS costs = costs_of_pairs(&timings->turns);
    bool is_open = false;
    for (enum measure measure = MEASURE_CPU; measure <= MEASURE_WALL; measure++) {
        if (!costs.measures[measure].sides[HEAD].count)
            continue;
        const struct estimate size = estimate_size(&costs.measures[measure]);
        is_open |= holds(&size, &gate->measures[measure]) ||
                   (measure == comparison->whole_is && holds(&size, &gate->sampled));
    }
    return is_open && timings->turns.count < MOST_CONFIRMING_PAIRS;
}

static bool may_run(struct step step, const struct plan_options *options)
{
    return step.is_required || !options->is_out_of_time;
}

struct step plan_next_step(const struct evidence *evidence, const struct comparison *comparison,
                           const struct plan_options *options)
{
    const struct timings *timings = evidence->timings;
    size_t timed =
        options->pairing == PAIRING_TOGETHER ? timings->together.count : timings->turns.count;
    /* Together, each side of a timed workload would get half of its time, and a profile of waiting
     * would show the wait for the shared CPU. */
    bool off_cpu = comparison->waiting_changed;
    enum pairing for_samples = comparison->timed || comparison->samples_waiting || off_cpu
                                   ? PAIRING_TURNS
                                   : options->pairing;
    const struct step done = {STEP_DONE};
    if (comparison->needs_samples && !timed) {
        size_t pairs = timings->sampled ? evidence->profiles[HEAD].count : 0;
        const struct step step = {STEP_SAMPLED_PAIR, for_samples,
                                  comparison->follows_benchmarks ? BENCHMARK_FREQUENCY : 0,
                                  .is_required = !pairs || options->repeat};
        return may_run(step, options) && needs_more_pairs(comparison, pairs, options) ? step : done;
    }

    /* Once the profiles are paired, the timing is over, whatever they do to the verdict. */
    struct step step = {STEP_TIMED_PAIR, options->pairing,
                        .is_required = !timed || options->repeat};
    if (may_run(step, options) && !timings->sampled && needs_more_pairs(comparison, timed, options))
        return step;
    step =
        (struct step){STEP_SAMPLED_PAIR, for_samples, BLAME_FREQUENCY, off_cpu, !timings->sampled};
    if (may_run(step, options) && needs_more_samples(evidence, comparison))
        return step;
    step = (struct step){STEP_CONFIRMING_PAIR, PAIRING_TURNS, .is_required = !timings->turns.count};
    if (may_run(step, options) && options->pairing == PAIRING_TOGETHER &&
        needs_confirmation(timings, comparison, options->gate))
        return step;
    return done;
}
