#include "compare/describe.h"

#include <math.h>

#include "base/json_text.h"

static const char *const presences[] = {
    [PRESENT_IN_BOTH] = "both", [PRESENT_IN_HEAD] = "new", [PRESENT_IN_BASE] = "vanished"};

static json_t *json_rounded(double value)
{
    const double precision = 1e4;
    return json_real(round(value * precision) / precision + 0);
}

/* Adds the estimate's keys to the object, and returns that. */
static json_t *with_estimate(json_t *object, const struct estimate *estimate)
{
    json_object_set_new(object, "verdict", json_string(verdict_name(estimate->verdict)));
    json_object_set_new(object, "change", json_rounded(estimate->change));
    json_object_set_new(object, "low", json_rounded(estimate->low));
    json_object_set_new(object, "high", json_rounded(estimate->high));
    json_object_set_new(object, "base", json_rounded(estimate->base));
    json_object_set_new(object, "head", json_rounded(estimate->head));
    return object;
}

static void set_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, json_printable(text));
}

static void set_place(json_t *object, const char *file, uint32_t line)
{
    set_text(object, "file", file);
    if (line)
        json_object_set_new(object, "line", json_integer(line));
}

static json_t *json_of_function(const struct function_change *function)
{
    json_t *object = json_object();
    set_text(object, "name", function->name);
    with_estimate(object, &function->inclusive);
    json_object_set_new(object, "self", with_estimate(json_object(), &function->self));
    json_object_set_new(object, "blamed", json_boolean(function->blamed));
    set_text(object, "presence", presences[function->presence]);
    if (function->moved)
        json_object_set_new(object, "moved", json_true());
    set_text(object, "explained_by", function->explained_by);
    set_text(object, "benchmark", function->benchmark);
    if (function->per_iteration)
        json_object_set_new(object, "per_iteration", json_true());
    set_text(object, "through", function->through);
    set_place(object, function->file, function->line);
    return object;
}

static json_t *json_of_benchmark(const struct benchmark_change *benchmark)
{
    json_t *object = json_object();
    set_text(object, "name", benchmark->name);
    with_estimate(object, &benchmark->estimate);
    /* A harness's own unit may make them tiny. */
    json_object_set_new(object, "base", json_real(benchmark->estimate.base));
    json_object_set_new(object, "head", json_real(benchmark->estimate.head));
    set_text(object, "unit", benchmark->unit);
    json_object_set_new(object, "bigger_is_better", json_boolean(benchmark->bigger_is_better));
    set_text(object, "presence", presences[benchmark->presence]);
    set_text(object, "function", benchmark->cause);
    set_text(object, "unexplained", benchmark->unexplained);
    return object;
}

static json_t *json_of_memory_cause(const struct memory_cause *cause)
{
    json_t *object = with_estimate(json_object(), &cause->amount);
    set_text(object, "verdict", measure_verdict_name(cause->amount.verdict));
    set_text(object, "name", cause->name);
    set_place(object, cause->file, cause->line);
    return object;
}

/* The function's own estimates stay those of time, and may be of no samples at all. */
static void blame_for_memory(json_t *functions, const struct memory_cause *cause)
{
    json_auto_t *name = json_printable(cause->name);
    json_t *function = NULL;
    size_t blamed = 0;
    for (size_t i = 0; i < json_array_size(functions); i++) {
        json_t *listed = json_array_get(functions, i);
        bool is_blamed = json_is_true(json_object_get(listed, "blamed"));
        blamed += is_blamed;
        if (!json_equal(json_object_get(listed, "name"), name))
            continue;
        function = json_incref(listed);
        blamed = is_blamed ? i : blamed;
        json_array_remove(functions, i);
        break;
    }
    function = function ?: json_of_function(&(struct function_change){cause->name});
    json_array_insert_new(functions, blamed, function);
    json_object_set_new(function, "blamed", json_true());
    if (!json_object_get(function, "line"))
        set_place(function, cause->file, cause->line);
    if (!json_object_get(function, "blamed_for"))
        json_object_set_new(function, "blamed_for", json_array());
    json_array_append_new(json_object_get(function, "blamed_for"),
                          json_string(measure_key(cause->measure)));
}

static json_t *json_of_measures(const struct comparison *comparison)
{
    json_t *measures = json_object();
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct estimate *estimate = &comparison->measures[measure];
        if (!estimate_is_known(estimate))
            continue;
        json_t *object = with_estimate(json_object(), estimate);
        set_text(object, "verdict", measure_verdict_name(estimate->verdict));
        set_text(object, "unit", comparison_unit(comparison, measure));
        json_t *causes = json_array();
        array_for_each (cause, &comparison->memory_causes)
            if (cause->measure == measure)
                json_array_append_new(causes, json_of_memory_cause(cause));
        if (json_array_size(causes))
            json_object_set(object, "functions", causes);
        json_decref(causes);
        json_object_set_new(measures, measure_key(measure), object);
    }
    return measures;
}

json_t *comparison_to_json(const struct comparison *comparison)
{
    json_t *root = json_object();
    set_text(root, "verdict", verdict_name(comparison->verdict));
    set_text(root, "reason", comparison->reason);
    json_object_set_new(root, "machine_factor", json_rounded(comparison->machine_factor));
    if (comparison->verdict == VERDICT_SAME ||
        (!comparison->verdict && comparison->pairing && !comparison->timed))
        json_object_set_new(root, "ruled_out", json_rounded(comparison->ruled_out));
    set_text(root, "workload", comparison->timed ? "timed" : "fixed");
    json_object_set_new(root, "interleaved", json_boolean(comparison->pairing));
    set_text(root, "pairing", pairing_name(comparison->pairing));
    json_object_set_new(root, "pairs", json_integer((json_int_t)comparison->pairs));
    json_object_set_new(root, "measures", json_of_measures(comparison));
    set_text(root, "unit", comparison->unit);
    json_object_set_new(root, "whole", with_estimate(json_object(), &comparison->whole));

    if (comparison->benchmarks.count) {
        json_t *benchmarks = json_array();
        array_for_each (benchmark, &comparison->benchmarks)
            json_array_append_new(benchmarks, json_of_benchmark(benchmark));
        json_object_set_new(root, "benchmarks", benchmarks);
    }

    json_t *notes = json_array();
    array_for_each (note, &comparison->notes)
        json_array_append_new(notes, json_printable(*note));
    json_object_set_new(root, "notes", notes);
    json_t *functions = json_array();
    array_for_each (function, &comparison->functions)
        json_array_append_new(functions, json_of_function(function));
    array_for_each (cause, &comparison->memory_causes)
        blame_for_memory(functions, cause);
    json_object_set_new(root, "functions", functions);
    return root;
}
