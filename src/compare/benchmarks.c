#include "compare/benchmarks.h"

#include <math.h>

#include "compare/benchmark_estimate.h"
#include "compare/conditions.h"
#include "compare/statistics.h"
#include "results/stored.h"

/* Of the wall time. */
#define NOTABLE_WAIT 0.05

struct all_results {
    ARRAY(struct results) sides[SIDES]; /* one for each profile */
    size_t current_runs;                /* of base */
    bool are_pairs;                     /* each of base goes with head's of the same index */
    ARRAY(struct benchmark_runs) runs;  /* by benchmark */
};

static void all_results_deinit(struct all_results *all)
{
    for (enum side side = BASE; side < SIDES; side++) {
        array_for_each (results, &all->sides[side])
            results_deinit(results);
        free(all->sides[side].items);
    }
    array_for_each (runs, &all->runs)
        series_deinit(&runs->series);
    free(all->runs.items);
}

/* One in another unit is another benchmark. */
static const struct benchmark *find(const struct results *results,
                                    const struct benchmark_change *wanted)
{
    const struct benchmark *found = results_find(results, wanted->name);
    return found && !strcmp(found->unit, wanted->unit) &&
                   found->bigger_is_better == wanted->bigger_is_better
               ? found
               : NULL;
}

static struct benchmark_runs collect(const struct all_results *all,
                                     struct benchmark_change *benchmark, bool only_pairs)
{
    struct benchmark_runs runs = {0};
    for (enum side side = BASE; side < SIDES; side++) {
        for (size_t i = 0; i < all->sides[side].count; i++) {
            const struct benchmark *found = find(&all->sides[side].items[i], benchmark);
            if (!found || (only_pairs && !find(&all->sides[!side].items[i], benchmark)))
                continue;
            double value = benchmark_value(found);
            array_push(&runs.series.sides[side], value);
            runs.series.older_baselines += side == BASE && i >= all->current_runs;
            double spread = benchmark_quantile(found, 1) - benchmark_quantile(found, 0);
            runs.repeats_spread = fmax(runs.repeats_spread, value ? spread / value : 0);
            if (side == HEAD && !strcmp(found->unit, TIME_UNIT))
                benchmark->measured_time = value * found->iterations;
        }
    }
    return runs;
}

static void add_benchmark(struct comparison *comparison, struct all_results *all,
                          const struct benchmark *source)
{
    struct benchmark_change benchmark = {comparison_keep_text(comparison, "%s", source->name),
                                         comparison_keep_text(comparison, "%s", source->unit),
                                         source->bigger_is_better};
    struct benchmark_runs runs = collect(all, &benchmark, all->are_pairs);
    if (!series_runs(&runs.series, BASE)) {
        series_deinit(&runs.series);
        runs = collect(all, &benchmark, false);
    }
    benchmark.presence = !series_runs(&runs.series, BASE)   ? PRESENT_IN_HEAD
                         : !series_runs(&runs.series, HEAD) ? PRESENT_IN_BASE
                                                            : PRESENT_IN_BOTH;
    benchmark.estimate.base = series_mean(&runs.series, BASE);
    benchmark.estimate.head = series_mean(&runs.series, HEAD);
    array_push(&comparison->benchmarks, benchmark);
    array_push(&all->runs, runs);
}

/* Head's in its order, and then those that are gone. */
static void list_benchmarks(struct comparison *comparison, struct all_results *all)
{
    struct string_table seen;
    string_table_init(&seen);
    for (int side = HEAD; side >= BASE; side--) {
        array_for_each (results, &all->sides[side]) {
            if (side == BASE && results == all->sides[BASE].items + all->current_runs)
                break;
            array_for_each (benchmark, &results->benchmarks) {
                AUTO_FREE char *key = xasprintf("%d%s\n%s", benchmark->bigger_is_better,
                                                benchmark->unit, benchmark->name);
                if (string_table_intern(&seen, key, strlen(key)) > comparison->benchmarks.count)
                    add_benchmark(comparison, all, benchmark);
            }
        }
    }
    string_table_deinit(&seen);
}

/* The median; of two in the middle, the one nearer to no change. */
static double typical_slowdown(const struct comparison *comparison, const struct all_results *all)
{
    AUTO_ARRAY(double) slowdowns = {0};
    for (size_t i = 0; i < all->runs.count; i++) {
        const struct benchmark_change *benchmark = &comparison->benchmarks.items[i];
        if (benchmark->presence != PRESENT_IN_BOTH || !benchmark_is_speed(benchmark))
            continue;
        double slowdown = benchmark_slowdown(benchmark, &all->runs.items[i].series);
        if (!isnan(slowdown))
            array_push(&slowdowns, slowdown);
    }
    if (slowdowns.count < 2)
        return NAN;
    double lower = quantile(slowdowns.items, slowdowns.count, 0.5);
    return fmin(fmax(lower, 0), slowdowns.items[slowdowns.count / 2]);
}

static void estimate_all(struct comparison *comparison, const struct all_results *all,
                         const struct evidence *evidence)
{
    const struct runs sides[SIDES] = {evidence_current_base(evidence), evidence->profiles[HEAD]};
    size_t shared = 0;
    array_for_each (benchmark, &comparison->benchmarks)
        shared += benchmark->presence == PRESENT_IN_BOTH;
    const struct benchmark_conditions conditions = {comparison->pairing, machines_differ(sides),
                                                    shared, typical_slowdown(comparison, all)};
    for (size_t i = 0; i < all->runs.count; i++) {
        struct benchmark_change *benchmark = &comparison->benchmarks.items[i];
        if (benchmark->presence == PRESENT_IN_BOTH)
            benchmark->estimate = benchmark_estimate(benchmark, &all->runs.items[i], &conditions);
    }
}

static void note_missing(struct comparison *comparison, const struct all_results *all)
{
    for (enum side side = BASE; side < SIDES; side++) {
        const struct results *first = all->sides[side].items;
        const char *name = side_name(side);
        if (!first || !first->benchmarks.count)
            comparison_add_note(comparison, "No results of benchmarks came with %s.", name);
        else if (first->failed)
            comparison_add_note(comparison,
                                "In %s, the harness reports %zu failed or skipped run%s of "
                                "benchmarks, which are left out.",
                                name, first->failed, first->failed == 1 ? "" : "s");
    }
}

struct error *benchmarks_compare(struct comparison *comparison, const struct evidence *evidence)
{
    AUTO(all_results_deinit)
    struct all_results all = {.current_runs = evidence_current_base(evidence).count,
                              .are_pairs =
                                  comparison->pairing &&
                                  evidence->profiles[BASE].count == evidence->profiles[HEAD].count};
    for (enum side side = BASE; side < SIDES; side++) {
        for (size_t i = 0; i < evidence->profiles[side].count; i++) {
            array_push(&all.sides[side], {0});
            TRY(results_of_profile(&evidence->profiles[side].items[i], &all.sides[side].items[i]));
        }
    }
    list_benchmarks(comparison, &all);
    if (!comparison->benchmarks.count)
        return NULL;
    estimate_all(comparison, &all, evidence);
    note_missing(comparison, &all);
    return NULL;
}

bool benchmarks_tell_speed(const struct comparison *comparison)
{
    array_for_each (benchmark, &comparison->benchmarks)
        if (benchmark->presence == PRESENT_IN_BOTH && benchmark_tells_time(benchmark))
            return true;
    return false;
}

/* Slower, faster, inconclusive, new, gone, same. One that a side lacks is inconclusive. */
static int rank_of(const struct benchmark_change *benchmark)
{
    static const int ranks[] = {
        [VERDICT_MORE] = 0, [VERDICT_LESS] = 1, [VERDICT_INCONCLUSIVE] = 2, [VERDICT_SAME] = 5};
    return ranks[benchmark->estimate.verdict] + (int)benchmark->presence;
}

static int compare_benchmarks(const void *left, const void *right)
{
    const struct benchmark_change *a = left;
    const struct benchmark_change *b = right;
    bool is_same = a->estimate.verdict == VERDICT_SAME;
    return COMPARE(rank_of(a), rank_of(b))
               ?: (is_same ? 0 : COMPARE(benchmark_is_speed(b), benchmark_is_speed(a)))
               ?: (is_same ? 0
                           : COMPARE(fabs(benchmark_as_cost(b, b->estimate).change),
                                     fabs(benchmark_as_cost(a, a->estimate).change)))
               ?: strverscmp(a->name, b->name);
}

static void note_busy_machine(struct comparison *comparison, struct runs runs)
{
    double waited = 0;
    double elapsed = 0;
    for (size_t i = 0; i < runs.count; i++) {
        waited += (double)runs.items[i].facts[FACT_CPU_WAIT_TIME].value;
        elapsed += (double)runs.items[i].facts[FACT_WALL_TIME].value;
    }
    if (elapsed && waited > NOTABLE_WAIT * elapsed)
        comparison_add_note(comparison,
                            "Head spent %.0f%% of its time waiting for a free CPU; a "
                            "quieter machine would settle more.",
                            100 * waited / elapsed);
}

void benchmarks_conclude(struct comparison *comparison, const struct evidence *evidence)
{
    array_sort(&comparison->benchmarks, compare_benchmarks);
    struct benchmark_counts *counts = &comparison->benchmark_counts;
    uint64_t *by_rank[] = {&counts->slower, &counts->faster, &counts->inconclusive,
                           &counts->added,  &counts->gone,   &counts->same};
    bool tell_speed = benchmarks_tell_speed(comparison);
    double reach = 0;
    array_for_each (benchmark, &comparison->benchmarks) {
        ++*by_rank[rank_of(benchmark)];
        if (benchmark_is_speed(benchmark) || !tell_speed)
            reach = fmax(reach, estimate_reach(&benchmark->estimate));
    }
    comparison->follows_benchmarks =
        comparison->timed && (tell_speed || !evidence_has_samples(evidence));
    if (!comparison->follows_benchmarks)
        return;
    comparison->verdict = counts->slower                          ? VERDICT_MORE
                          : counts->faster                        ? VERDICT_LESS
                          : counts->same && !counts->inconclusive ? VERDICT_SAME
                                                                  : VERDICT_INCONCLUSIVE;
    comparison->ruled_out = reach;
    if (comparison->verdict == VERDICT_INCONCLUSIVE)
        note_busy_machine(comparison, evidence->profiles[HEAD]);
}

void benchmarks_lead_with_cause(struct comparison *comparison)
{
    struct function_change *functions = comparison->functions.items;
    for (size_t i = 0; comparison->benchmarks.count && i < comparison->functions.count; i++) {
        if (!functions[i].blamed || functions[i].name != comparison->benchmarks.items->cause)
            continue;
        const struct function_change cause = functions[i];
        memmove(functions + 1, functions, i * sizeof cause);
        functions[0] = cause;
        return;
    }
}
