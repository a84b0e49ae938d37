#include "compare/costs.h"

void costs_deinit(struct costs *costs)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        series_deinit(&costs->measures[measure]);
    series_deinit(&costs->blocked);
    series_deinit(&costs->sampled);
}

const timed_pairs *deciding_pairs(const struct evidence *evidence)
{
    const struct timings *timings = evidence->timings;
    if (timings && timings->together.count)
        return &timings->together;
    return timings && timings->turns.count ? &timings->turns : NULL;
}

bool evidence_is_filtered(const struct evidence *evidence)
{
    for (enum side side = BASE; side < SIDES; side++)
        for (size_t i = 0; i < evidence->profiles[side].count; i++)
            if (evidence->profiles[side].items[i].facts[FACT_FILTERED].value)
                return true;
    return false;
}

static void add_run(struct costs *costs, enum side side, const struct run_cost *cost)
{
    array_push(&costs->measures[MEASURE_CPU].sides[side], cost->cpu);
    array_push(&costs->measures[MEASURE_WALL].sides[side], cost->wall);
    array_push(&costs->measures[MEASURE_PEAK_MEMORY].sides[side], cost->peak_memory);
    array_push(&costs->blocked.sides[side], cost->blocked);
}

/* An older baseline may be of a release that stored less, and is then left out. */
static void drop_unknown(struct series *series, struct series *companion, size_t current_runs)
{
    size_t known[SIDES] = {0};
    for (enum side side = BASE; side < SIDES; side++)
        while (known[side] < series->sides[side].count && series->sides[side].items[known[side]])
            known[side]++;
    bool is_known = known[BASE] >= current_runs && known[HEAD] == series->sides[HEAD].count;
    for (enum side side = BASE; side < SIDES; side++) {
        series->sides[side].count = is_known ? known[side] : 0;
        if (companion)
            companion->sides[side].count = series->sides[side].count;
    }
}

static void drop_unknown_measures(struct costs *costs)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        drop_unknown(&costs->measures[measure], measure == MEASURE_WALL ? &costs->blocked : NULL,
                     costs->current_runs);
}

struct costs costs_of_pairs(const timed_pairs *pairs)
{
    struct costs costs = {.current_runs = pairs->count};
    array_for_each (pair, pairs)
        for (enum side side = BASE; side < SIDES; side++)
            add_run(&costs, side, &pair->sides[side]);
    drop_unknown_measures(&costs);
    return costs;
}

static double total_of_metric(const struct profile *profile, const char *name)
{
    array_for_each (metric, &profile->metrics)
        if (!strcmp(profile_text(profile, metric->name), name))
            return (double)metric->total;
    return 0;
}

/* Wall time is judged only where waiting for a free CPU can be taken out of it. */
static struct run_cost cost_of_facts(const struct fact *facts, double runs)
{
    struct run_cost cost = {.cpu = (double)facts[FACT_COMMAND_CPU_TIME].value / runs,
                            .peak_memory = (double)facts[FACT_PEAK_MEMORY].value};
    uint64_t elapsed = facts[FACT_WALL_TIME].value;
    if (facts[FACT_CPU_WAIT_TIME].known && facts[FACT_CPU_WAIT_TIME].value < elapsed) {
        cost.wall = (double)(elapsed - facts[FACT_CPU_WAIT_TIME].value) / runs;
        cost.blocked = MIN((double)facts[FACT_BLOCKED_TIME].value / runs, cost.wall);
    }
    return cost;
}

static bool all_know_cpu_time(const struct evidence *evidence)
{
    for (enum side side = BASE; side < SIDES; side++)
        for (size_t i = 0; i < evidence->profiles[side].count; i++)
            if (!evidence->profiles[side].items[i].facts[FACT_COMMAND_CPU_TIME].value)
                return false;
    return true;
}

static struct costs costs_of_profiles(const struct evidence *evidence, const struct paths *paths)
{
    struct costs costs = {.current_runs = evidence_current_base(evidence).count};
    bool is_filtered = evidence_is_filtered(evidence);
    bool takes_samples = is_filtered || !all_know_cpu_time(evidence);
    bool samples_tell_cpu = paths->is_cpu_time && !strcmp(paths->unit, "nanoseconds");
    const struct path_run *run = paths->runs.items;
    for (enum side side = BASE; side < SIDES; side++) {
        for (size_t i = 0; i < evidence->profiles[side].count; i++, run++) {
            const struct profile *profile = &evidence->profiles[side].items[i];
            double runs = (double)runs_in_batch(evidence->profiles[side], i);
            struct run_cost cost = cost_of_facts(profile->facts, runs);
            if (takes_samples) {
                cost.cpu = samples_tell_cpu ? run->total : 0;
                cost.wall = 0;
            }
            add_run(&costs, side, &cost);
            array_push(&costs.measures[MEASURE_ALLOCATIONS].sides[side],
                       total_of_metric(profile, "alloc_objects") / runs);
            array_push(&costs.measures[MEASURE_ALLOCATED_BYTES].sides[side],
                       total_of_metric(profile, "alloc_space") / runs);
        }
    }
    drop_unknown_measures(&costs);
    return costs;
}

struct costs costs_of_evidence(const struct evidence *evidence, const struct paths *paths)
{
    const timed_pairs *pairs = deciding_pairs(evidence);
    struct costs costs = pairs ? costs_of_pairs(pairs) : costs_of_profiles(evidence, paths);
    array_for_each (run, &paths->runs)
        array_push(&costs.sampled.sides[run->side], run->total);
    drop_unknown(&costs.sampled, NULL, paths->run_counts[BASE]);
    return costs;
}

double costs_more_blocked(const struct costs *costs)
{
    const struct series *blocked = &costs->blocked;
    size_t runs = blocked->sides[HEAD].count;
    return runs ? series_mean(blocked, HEAD, runs) - series_mean(blocked, BASE, costs->current_runs)
                : 0;
}
