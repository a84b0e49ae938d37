#include "history/measuring.h"

#include "compare/describe.h"
#include "compare/names.h"
#include "compare/owners.h"
#include "results/stored.h"

/* A lighter function is mostly the noise of sampling. */
#define LEAST_SHARE 0.005

static struct history_commit *last_commit(struct history *history)
{
    return &history->commits.items[history->commits.count - 1];
}

static void set_measure(struct history *history, const char *name, const char *unit, double value)
{
    history_set(history, (struct history_series){SERIES_MEASURE, false, name, unit}, value);
}

/* No run takes no time or no memory, so there 0 stands for unknown. */
static void set_unless_zero(struct history *history, const char *name, const char *unit,
                            double value)
{
    if (value > 0)
        set_measure(history, name, unit, value);
}

static void add_measures(struct history *history, const struct profile *profile)
{
    const struct fact *facts = profile->facts;
    uint64_t elapsed = facts[FACT_WALL_TIME].value;
    /* A filter leaves only the samples to go by. */
    if (!facts[FACT_FILTERED].value) {
        set_unless_zero(history, measure_key(MEASURE_CPU), TIME_UNIT,
                        (double)facts[FACT_COMMAND_CPU_TIME].value);
        if (facts[FACT_CPU_WAIT_TIME].known && facts[FACT_CPU_WAIT_TIME].value < elapsed)
            set_measure(history, measure_key(MEASURE_WALL), TIME_UNIT,
                        (double)(elapsed - facts[FACT_CPU_WAIT_TIME].value));
    }
    set_unless_zero(history, measure_key(MEASURE_PEAK_MEMORY), "bytes",
                    (double)facts[FACT_PEAK_MEMORY].value);
    if (facts[FACT_ALLOCATIONS].known)
        set_measure(history, measure_key(MEASURE_ALLOCATIONS), "count",
                    (double)facts[FACT_ALLOCATIONS].value);
    if (facts[FACT_ALLOCATED_BYTES].known)
        set_measure(history, measure_key(MEASURE_ALLOCATED_BYTES), "bytes",
                    (double)facts[FACT_ALLOCATED_BYTES].value);
}

struct owned {
    const char *name;
    double weight;
};

static int heaviest_first(const void *left, const void *right)
{
    const struct owned *a = left;
    const struct owned *b = right;
    return COMPARE(b->weight, a->weight) ?: strcmp(a->name, b->name);
}

static void add_functions(struct history *history, const struct call_tree *tree,
                          const char *checkout, const char *unit, double whole)
{
    AUTO(string_table_deinit) struct string_table names = {0};
    string_table_init(&names);
    AUTO_FREE string_id *ids = match_names(tree, MATCH_ACROSS_BUILDS, &names);
    AUTO_FREE enum origin *origins = find_origins(tree, (const char *[]){checkout, checkout});
    AUTO_FREE call_id *owners = xcalloc(tree->calls.count, sizeof *owners);
    AUTO_FREE struct owned *functions = xcalloc(names.count, sizeof *functions);
    for (string_id id = 0; id < names.count; id++)
        functions[id].name = string_table_text(&names, id);
    enum origin nearest = ORIGIN_LIBRARY;
    for (call_id id = 1; id < tree->calls.count; id++)
        nearest = MAX(nearest, origins[id]);
    for (call_id id = 1; id < tree->calls.count; id++) {
        const struct call *call = &tree->calls.items[id];
        owners[id] = origins[id] == nearest ? id : owners[call->parent];
        functions[ids[tree->calls.items[owners[id] ?: id].name]].weight += (double)call->self;
    }
    qsort(functions, names.count, sizeof *functions, heaviest_first);
    for (size_t i = 0; i < MIN(names.count, FUNCTIONS_OF_COMMIT); i++) {
        double share = functions[i].weight / (double)MAX(tree->calls.items[0].total, 1);
        if (share >= LEAST_SHARE)
            history_set(history,
                        (struct history_series){SERIES_FUNCTION, false, functions[i].name, unit},
                        share * whole);
    }
}

struct error *history_add_profile(struct history *history, const struct profile *profile,
                                  const struct view_options *view, const char *checkout)
{
    const struct view_options plain = {
        .sample_index = view->sample_index, .no_inline = view->no_inline, .thread_root = ROOT_NONE};
    AUTO_CALL_TREE tree = {0};
    TRY(call_tree_init(&tree, profile, &plain));
    const struct fact *facts = profile->facts;
    last_commit(history)->machine =
        history_string(history, profile_text_fact(profile, FACT_CPU_MODEL));
    last_commit(history)->time = MIN(facts[FACT_START_TIME].value / SECOND, UINT32_MAX);
    add_measures(history, profile);

    const char *unit = TIME_UNIT;
    double whole = (double)facts[FACT_COMMAND_CPU_TIME].value;
    if (!whole || facts[FACT_FILTERED].value || tree.kind != METRIC_KIND_TIME ||
        tree.weight == WEIGH_BY_WALL_MICROSECONDS) {
        unit = tree.scale.nanoseconds ? TIME_UNIT : tree.scale.bytes ? "bytes" : tree.unit;
        whole = (double)tree.calls.items[0].total *
                (tree.scale.nanoseconds ?: tree.scale.bytes ?: pow(10, -(double)tree.decimals));
        set_unless_zero(history, TOTAL_MEASURE, unit, whole);
    }
    add_functions(history, &tree, checkout, unit, whole);
    AUTO_RESULTS results = {0};
    TRY(results_of_profile(profile, &results));
    history_add_results(history, &results);
    return NULL;
}

void history_add_results(struct history *history, const struct results *results)
{
    if (!last_commit(history)->machine)
        last_commit(history)->machine = history_string(history, results->machine);
    array_for_each (benchmark, &results->benchmarks)
        history_set(history,
                    (struct history_series){SERIES_BENCHMARK, benchmark->bigger_is_better,
                                            benchmark->name, benchmark->unit},
                    benchmark_value(benchmark));
}

static void add_pairs(struct history *history, enum series_kind kind, const char *name,
                      const struct estimate *estimate)
{
    /* 0 has no ratio. */
    if (!estimate->base || !estimate->head)
        return;
    array_for_each (value, &last_commit(history)->values) {
        const struct history_series *series = &history->series.items[value->series];
        if (series->kind == kind && !strcmp(series->name, name))
            history_set_paired(value, estimate->change, estimate->low, estimate->high);
    }
}

void history_add_comparison(struct history *history, const struct comparison *comparison)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        add_pairs(history, SERIES_MEASURE, measure_key(measure), &comparison->measures[measure]);
    add_pairs(history, SERIES_MEASURE, TOTAL_MEASURE, &comparison->whole);
    array_for_each (benchmark, &comparison->benchmarks)
        if (benchmark->presence == PRESENT_IN_BOTH)
            add_pairs(history, SERIES_BENCHMARK, benchmark->name, &benchmark->estimate);
}
