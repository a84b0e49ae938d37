/* The input is a harness's file, and also the results that a profile holds. What can be read is
 * compared and described. */
#include "compare/describe.h"
#include "results/json_formats.h"
#include "results/stored.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void compare_with_itself(const struct profile *profile)
{
    AUTO_COMPARISON comparison = {0};
    const struct evidence evidence = {{{profile, 1}, {profile, 1}}};
    struct error *error = compare_evidence(&evidence, &(struct compare_options){0}, &comparison);
    AUTO_BUFFER out = {0};
    if (!error) {
        if (verdict_is_change(comparison.verdict))
            abort();
        comparison_write_table(&comparison, &out);
        comparison_write_markdown(&comparison, 1, &out);
        json_decref(comparison_to_json(&comparison));
    }
    error_destroy(error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    AUTO_RESULTS results = {0};
    error_destroy(results_read_text((const char *)data, size, "the input", &results));
    json_auto_t *json = json_loads(text, 0, NULL);
    error_destroy(criterion_read(json, json, &results));
    AUTO_PROFILE profile;
    profile_init(&profile);
    results_store(&results, &profile);
    compare_with_itself(&profile);
    profile_set_text_fact(&profile, FACT_RESULTS, text);
    compare_with_itself(&profile);
    return 0;
}
