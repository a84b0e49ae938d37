#include "compare/memory_causes.h"

#include "compare/blame.h"
#include "compare/blame_line.h"
#include "profile/memory_metrics.h"

enum { MOST_CAUSES_OF_A_MEASURE = 3 };

static bool all_have(const struct runs runs, const char *name)
{
    for (size_t i = 0; i < runs.count; i++) {
        bool has = false;
        array_for_each (metric, &runs.items[i].metrics)
            has |= metric->total && !strcmp(profile_text(&runs.items[i], metric->name), name);
        if (!has)
            return false;
    }
    return true;
}

/* The one that breaks the measure down in every run, or null. */
static const char *sample_type_of(const struct evidence *evidence, enum measure measure)
{
    static const char *const names[MEASURE_COUNT][2] = {
        [MEASURE_PEAK_MEMORY] = {METRIC_NAME_PEAK_SPACE, METRIC_NAME_RESIDENT_SPACE},
        [MEASURE_ALLOCATIONS] = {METRIC_NAME_ALLOC_OBJECTS},
        [MEASURE_ALLOCATED_BYTES] = {METRIC_NAME_ALLOC_SPACE},
    };
    for (size_t i = 0; i < LENGTH_OF(*names) && names[measure][i]; i++)
        if (all_have(evidence_current_base(evidence), names[measure][i]) &&
            all_have(evidence->profiles[HEAD], names[measure][i]))
            return names[measure][i];
    return NULL;
}

static struct error *blame_measure(struct comparison *comparison, const struct evidence *evidence,
                                   const struct compare_options *options, enum measure measure)
{
    enum verdict verdict = comparison->measures[measure].verdict;
    AUTO(paths_deinit) struct paths paths = {0};
    TRY(paths_init(&paths, evidence, options));
    AUTO(noise_deinit) struct noise noise;
    noise_init(&noise, &paths, PAIRING_NONE);
    AUTO_COMPARISON found = {0};
    string_table_init(&found.texts);
    const struct blame_options no_machine = {{1, 0}, .is_change_known = true};
    blame_functions(&found, &paths, &noise, paths.self, &no_machine, &found.machine_factor);
    blame_sort(&found, verdict);
    TRY(blame_lines(&found, evidence, options, &paths));

    for (size_t i = 0; i < MIN(found.functions.count, MOST_CAUSES_OF_A_MEASURE); i++) {
        const struct function_change *function = &found.functions.items[i];
        if (function->finding.verdict != verdict)
            break;
        array_push(&comparison->memory_causes,
                   {measure, options->view.sample_index,
                    comparison_keep_text(comparison, "%s", function->name),
                    function->file ? comparison_keep_text(comparison, "%s", function->file) : NULL,
                    function->line, function->finding});
    }
    return NULL;
}

struct error *find_memory_causes(struct comparison *comparison, const struct evidence *evidence,
                                 const struct compare_options *options)
{
    const struct evidence current = {{evidence_current_base(evidence), evidence->profiles[HEAD]}};
    struct compare_options of_metric = *options;
    for (enum measure measure = MEASURE_PEAK_MEMORY; measure < MEASURE_COUNT; measure++) {
        of_metric.view.sample_index = sample_type_of(evidence, measure);
        if (of_metric.view.sample_index && verdict_is_change(comparison->measures[measure].verdict))
            TRY(blame_measure(comparison, &current, &of_metric, measure));
    }
    return NULL;
}
