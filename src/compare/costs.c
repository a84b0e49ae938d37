#include "compare/costs.h"

#include "profile/memory_metrics.h"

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

/* A value of 0 is unknown. An older baseline may be of a release that stored less, and is then left
 * out; any other run empties the series. */
static void drop_unknown(struct series *series, size_t current_runs)
{
    size_t known[SIDES] = {0};
    for (enum side side = BASE; side < SIDES; side++)
        while (known[side] < series->sides[side].count && series->sides[side].items[known[side]])
            known[side]++;
    bool is_known = known[BASE] >= current_runs && known[HEAD] == series->sides[HEAD].count;
    for (enum side side = BASE; side < SIDES; side++)
        series->sides[side].count = is_known ? known[side] : 0;
    series->older_baselines = is_known ? known[BASE] - current_runs : 0;
}

static void drop_unknown_measures(struct costs *costs, size_t current_runs)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        drop_unknown(&costs->measures[measure], current_runs);
    const struct series *wall = &costs->measures[MEASURE_WALL];
    for (enum side side = BASE; side < SIDES; side++)
        costs->blocked.sides[side].count = wall->sides[side].count;
    costs->blocked.older_baselines = wall->older_baselines;
}

struct costs costs_of_pairs(const timed_pairs *pairs)
{
    struct costs costs = {0};
    array_for_each (pair, pairs)
        for (enum side side = BASE; side < SIDES; side++)
            add_run(&costs, side, &pair->sides[side]);
    drop_unknown_measures(&costs, pairs->count);
    return costs;
}

static double total_of_metric(const struct profile *profile, const char *name)
{
    array_for_each (metric, &profile->metrics)
        if (!strcmp(profile_text(profile, metric->name), name))
            return (double)metric->total;
    return 0;
}

static bool all_know(const struct evidence *evidence, enum fact_id fact)
{
    const struct runs sides[SIDES] = {evidence_current_base(evidence), evidence->profiles[HEAD]};
    for (enum side side = BASE; side < SIDES; side++)
        for (size_t i = 0; i < sides[side].count; i++)
            if (!sides[side].items[i].facts[fact].value)
                return false;
    return true;
}

/* Timed pairs do not watch the heap, so these always come from the profiles. */
static void add_allocations(struct costs *costs, const struct evidence *evidence)
{
    static const struct {
        enum measure measure;
        enum fact_id fact;
        const char *metric;
    } sources[] = {
        {MEASURE_ALLOCATIONS, FACT_ALLOCATIONS, METRIC_NAME_ALLOC_OBJECTS},
        {MEASURE_ALLOCATED_BYTES, FACT_ALLOCATED_BYTES, METRIC_NAME_ALLOC_SPACE},
    };
    costs->allocations_are_exact =
        all_know(evidence, FACT_ALLOCATIONS) && !evidence_is_filtered(evidence);
    for (size_t source = 0; source < LENGTH_OF(sources); source++) {
        struct series *series = &costs->measures[sources[source].measure];
        for (enum side side = BASE; side < SIDES; side++) {
            const struct runs runs = evidence->profiles[side];
            for (size_t i = 0; i < runs.count; i++) {
                double total = costs->allocations_are_exact
                                   ? (double)runs.items[i].facts[sources[source].fact].value
                                   : total_of_metric(&runs.items[i], sources[source].metric);
                array_push(&series->sides[side], total / (double)runs_in_batch(runs, i));
            }
        }
        drop_unknown(series, evidence_current_base(evidence).count);
    }
}

/* A garbage collector, or threads that allocate side by side, make the peak a matter of timing. */
static bool has_steady_peak(const struct profile *profile)
{
    array_for_each (module, &profile->modules)
        if (module->kind == MODULE_JIT || module->compiler == COMPILER_GO)
            return false;
    array_for_each (thread, &profile->threads)
        if (thread->pid != thread->tid)
            return false;
    return true;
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

static struct costs costs_of_profiles(const struct evidence *evidence, const struct paths *paths)
{
    struct costs costs = {0};
    bool is_filtered = evidence_is_filtered(evidence);
    bool takes_samples = is_filtered || !all_know(evidence, FACT_COMMAND_CPU_TIME);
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
        }
    }
    drop_unknown_measures(&costs, evidence_current_base(evidence).count);
    return costs;
}

struct costs costs_of_evidence(const struct evidence *evidence, const struct paths *paths)
{
    const timed_pairs *pairs = deciding_pairs(evidence);
    struct costs costs = pairs ? costs_of_pairs(pairs) : costs_of_profiles(evidence, paths);
    add_allocations(&costs, evidence);
    costs.peak_is_steady = has_steady_peak(evidence->profiles[BASE].items) &&
                           has_steady_peak(evidence->profiles[HEAD].items);
    array_for_each (run, &paths->runs)
        array_push(&costs.sampled.sides[run->side], run->total);
    drop_unknown(&costs.sampled, paths->run_counts[BASE]);
    return costs;
}

double costs_more_blocked(const struct costs *costs)
{
    return series_mean(&costs->blocked, HEAD) - series_mean(&costs->blocked, BASE);
}
