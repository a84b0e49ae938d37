#include "cli/result_inputs.h"

#include "results/stored.h"

void result_inputs_separate(string_list *paths, string_list *results)
{
    size_t kept = 0;
    array_for_each (path, paths) {
        if (results_recognise(*path))
            array_push(results, *path);
        else
            paths->items[kept++] = *path;
    }
    paths->count = kept;
}

struct error *result_inputs_load(const string_list *results, profile_parts *profiles)
{
    if (results->count && profiles->count && results->count != profiles->count)
        return error_usage("%s holds results of benchmarks, beside profiles; give the results "
                           "alone, or one for each of up to 20 profiles, in the same order",
                           results->items[0]);
    for (size_t i = 0; i < results->count; i++) {
        AUTO_RESULTS run = {0};
        TRY(results_read(results->items[i], &run));
        if (i == profiles->count) {
            array_push(profiles, {0});
            profile_init(&profiles->items[i]);
            if (run.machine)
                profile_set_text_fact(&profiles->items[i], FACT_CPU_MODEL, run.machine);
        }
        results_store(&run, &profiles->items[i]);
    }
    return NULL;
}
