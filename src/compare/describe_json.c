#include "compare/describe.h"

#include <math.h>

#include "base/json_text.h"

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

static json_t *json_of_function(const struct function_change *function)
{
    static const char *const presences[] = {
        [PRESENT_IN_BOTH] = "both", [PRESENT_IN_HEAD] = "new", [PRESENT_IN_BASE] = "vanished"};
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
    set_text(object, "through", function->through);
    set_text(object, "file", function->file);
    if (function->line)
        json_object_set_new(object, "line", json_integer(function->line));
    return object;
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
        json_object_set_new(measures, measure_key(measure), object);
    }
    return measures;
}

void comparison_write_json(const struct comparison *comparison, struct buffer *out)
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

    json_t *notes = json_array();
    array_for_each (note, &comparison->notes)
        json_array_append_new(notes, json_printable(*note));
    json_object_set_new(root, "notes", notes);
    json_t *functions = json_array();
    array_for_each (function, &comparison->functions)
        json_array_append_new(functions, json_of_function(function));
    json_object_set_new(root, "functions", functions);
    json_append_line(out, root, JSON_INDENT(2));
    json_decref(root);
}
