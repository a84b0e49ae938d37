/* `flame diff`: what got slower between two versions. */
#include "cli/diff.h"

#include "base/json_text.h"
#include "cli/command.h"
#include "cli/diff_parts.h"
#include "cli/result_inputs.h"
#include "compare/describe.h"
#include "files/diff_picture.h"
#include "files/output.h"
#include "options/input_options.h"
#include "options/render_options.h"
#include "pairing/base_checkout.h"
#include "profile/merge.h"
#include "profile/split.h"

enum { MOST_MARKDOWN_ROWS = 20, MOST_BATCHES = 20 };

struct diff_settings {
    string_list base, head;
    struct diff_report_options report;
};

static struct error *option_gate(const struct option_spec *spec, const char *value, void *field)
{
    return gate_parse(value, field);
}

static const struct option_spec run_specs[] = {
    {"base", "FILE", option_append, offsetof(struct diff_settings, base),
     "A run of the old version; may be repeated"},
    {"head", "FILE", option_append, offsetof(struct diff_settings, head),
     "A run of the new version; may be repeated"},
    {0},
};

#define FIELD(name) offsetof(struct diff_report_options, name)

const struct option_spec diff_report_specs[] = {
    {"workload", WORKLOAD_NAMES, option_choice, FIELD(workload),
     "Whether the command does fixed work or runs for a set time (default: timed where a "
     "benchmark harness shows)"},
    {"fail-on-regression", "LIMITS", option_gate, FIELD(gate),
     "Exit with 1 if the whole run has surely grown past 'cpu 5%, wall 20%, peak-memory 10%, "
     "allocations 1%, allocated-bytes 5%'; a bare 10% also holds for each blamed function"},
    {"json", NULL, option_true, FIELD(as_json), "Print JSON"},
    {"markdown", NULL, option_true, FIELD(as_markdown), "Print Markdown"},
    {"output|o", "FILE", option_append, FIELD(outputs),
     "Write a differential .svg or .html, or .folded with two counts; may be repeated"},
    {"normalize|n", NULL, option_true, FIELD(folded.normalize),
     "In .folded output, scale base to the total of head"},
    {"strip-hex|s", NULL, option_true, FIELD(folded.strip_hex),
     "In .folded output, replace hexadecimal numbers with 0x..."},
    {0},
};

struct batches {
    profile_parts profiles;
    ARRAY(size_t) sizes;
};

static void batches_deinit(struct batches *batches)
{
    profile_parts_deinit(&batches->profiles);
    free(batches->sizes.items);
}

/* Of many runs, neighbours are merged, so that memory follows the distinct stacks and not the
 * number of files. The batches' means vary as single runs do, only less. */
static struct error *load_runs(const struct input_options *options, const string_list *paths,
                               struct batches *batches)
{
    for (size_t i = 0; i < paths->count; i++) {
        AUTO_PROFILE profile = {0};
        TRY(input_load(options, paths->items[i], &profile));
        free(TAKE(profile.timeline.items));
        profile.timeline.count = profile.timeline.capacity = 0;
        size_t last = batches->profiles.count - 1;
        if (i && i * MOST_BATCHES / paths->count == (i - 1) * MOST_BATCHES / paths->count) {
            struct error *unlike = profile_merge(&batches->profiles.items[last], &profile);
            if (batches->profiles.items[last].overflowed)
                return unlike;
            error_destroy(unlike);
            batches->sizes.items[last] += !unlike;
            if (!unlike)
                continue;
        }
        array_push(&batches->profiles, profile);
        array_push(&batches->sizes, 1);
        profile = (struct profile){0};
    }
    return NULL;
}

static struct runs runs_of(const struct batches *batches)
{
    return (struct runs){batches->profiles.items, batches->profiles.count, batches->sizes.items};
}

static struct error *write_folded(const char *path, struct runs base, struct runs head,
                                  const struct diff_report_options *options)
{
    AUTO_PROFILE profile;
    profile_init(&profile);
    TRY(differential_profile(base, head, &options->input.view, &options->folded, &profile));
    return output_write(path, &profile, &(struct view_options){0}, &options->picture);
}

bool diff_report_can_write(const char *path)
{
    enum output_format format = output_format_of(path);
    return format == OUTPUT_SVG || format == OUTPUT_HTML || format == OUTPUT_FOLDED;
}

struct error *diff_report_check(const struct diff_report_options *options)
{
    if (options->as_json && options->as_markdown)
        return error_usage("give --json or --markdown, not both");
    if (options->picture.flamechart || options->input.view.mean)
        return error_usage("a comparison is of sums; leave out --flamechart and --mean");
    array_for_each (path, &options->outputs)
        if (!diff_report_can_write(*path))
            return error_usage("cannot write a comparison as '%s'; end the name in .svg, .html or "
                               ".folded",
                               *path);
    return outputs_check(&options->outputs);
}

struct compare_options diff_report_compare_options(const struct diff_report_options *options)
{
    return (struct compare_options){options->input.view, options->workload};
}

static struct error *print(const struct comparison *comparison, const struct parts_report *parts,
                           const struct diff_report_options *options)
{
    AUTO_BUFFER text = {0};
    if (options->as_json) {
        json_auto_t *json = comparison_to_json(comparison);
        if (parts->json)
            json_object_set(json, "parts", parts->json);
        json_append_line(&text, json, JSON_INDENT(2));
    } else if (options->as_markdown) {
        comparison_headline(comparison, true, &text);
        buffer_append_text(&text, "\n\n");
        comparison_write_markdown(comparison, MOST_MARKDOWN_ROWS, &text);
    } else {
        comparison_write_table(comparison, &text);
    }
    buffer_append(&text, parts->text.data, parts->text.size);
    return command_print(&text);
}

struct error *diff_report_write(const char *path, const struct runs runs[SIDES],
                                const struct comparison *comparison,
                                const struct diff_report_options *options)
{
    if (output_format_of(path) == OUTPUT_FOLDED)
        return write_folded(path, runs[BASE], runs[HEAD], options);
    return diff_write_picture(path, runs[BASE], runs[HEAD], &options->input.view, comparison,
                              &options->picture);
}

static struct error *apply_gate(const struct gate *gate, const struct comparison *comparison,
                                struct parts_report *parts)
{
    AUTO_BUFFER failure = {0};
    gate_describe_failure(gate, comparison, &failure);
    if (!failure.size && !parts->failure.size)
        return NULL;
    return error_new("--fail-on-regression: %s%s%s", buffer_text(&failure),
                     failure.size && parts->failure.size ? "; " : "", buffer_text(&parts->failure));
}

struct error *diff_report(const struct evidence *evidence, const struct compare_options *comparing,
                          const char *note, const struct diff_report_options *options)
{
    struct compare_options unsplit = *comparing;
    unsplit.view.split = SPLIT_NONE;
    AUTO(split_evidence_deinit) struct split_evidence split = {*evidence};
    /* Two commands that were timed may differ in just the program that they run. */
    if (comparing->view.split)
        split_evidence_init(&split, evidence, comparing->checkouts, evidence->timings != NULL);
    AUTO_COMPARISON comparison = {0};
    TRY(compare_evidence(&split.whole, &unsplit, &comparison));
    if (note)
        comparison_add_note(&comparison, "%s", note);
    if (split.note)
        comparison_add_note(&comparison, "%s", split.note);
    gate_note_unjudged(&options->gate, &comparison);

    const struct runs runs[] = {evidence_current_base(&split.whole), split.whole.profiles[HEAD]};
    array_for_each (path, &options->outputs)
        TRY(diff_report_write(*path, runs, &comparison, options));
    AUTO(parts_report_deinit) struct parts_report parts = {0};
    if (comparing->view.split)
        TRY(diff_parts_report(&split, &unsplit, &comparison, options, &parts));
    TRY(print(&comparison, &parts, options));
    return apply_gate(&options->gate, &comparison, &parts);
}

static struct error *load_sides(const struct diff_settings *settings, struct batches *base,
                                struct batches *head)
{
    struct input_options input = settings->report.input;
    input.filter.matches = &(struct filter_matches){0};
    if (input.view.split == SPLIT_BY_FILE && settings->base.count && settings->head.count) {
        TRY(diff_parts_load_files(&input, (const string_list *[]){&settings->base, &settings->head},
                                  (profile_parts *[]){&base->profiles, &head->profiles}));
    } else {
        TRY(load_runs(&input, &settings->base, base));
        TRY(load_runs(&input, &settings->head, head));
    }
    filter_warn_of_unmatched(&input.filter, *input.filter.matches);
    return NULL;
}

static struct error *take_operands(struct diff_settings *settings, const string_list *operands)
{
    if (operands->count == 2 && !settings->base.count && !settings->head.count) {
        array_push(&settings->base, operands->items[0]);
        array_push(&settings->head, operands->items[1]);
    } else if (operands->count || !settings->base.count || !settings->head.count) {
        return error_usage("give two profiles, BASE and HEAD, or --base before each run of one "
                           "version and --head before each of the other");
    }
    return NULL;
}

static struct error *diff(void *parsed, const string_list *operands)
{
    struct diff_settings *settings = parsed;
    TRY(take_operands(settings, operands));
    TRY(outputs_spare_inputs(&settings->report.outputs, &settings->base, false));
    TRY(outputs_spare_inputs(&settings->report.outputs, &settings->head, false));
    TRY(diff_report_check(&settings->report));
    AUTO(batches_deinit) struct batches base = {0};
    AUTO(batches_deinit) struct batches head = {0};
    AUTO_FREE string_list base_results = {0};
    AUTO_FREE string_list head_results = {0};
    result_inputs_separate(&settings->base, &base_results);
    result_inputs_separate(&settings->head, &head_results);
    if (settings->report.outputs.count && !(settings->base.count && settings->head.count))
        return error_usage("results of benchmarks have no stacks to draw; leave out -o");
    TRY(load_sides(settings, &base, &head));
    TRY(result_inputs_load(&base_results, &base.profiles));
    TRY(result_inputs_load(&head_results, &head.profiles));
    const struct evidence evidence = {{runs_of(&base), runs_of(&head)}};

    /* Only a profile that names its programs can have code in a checkout. */
    bool has_modules = evidence.profiles[HEAD].items->modules.count > 1;
    AUTO_FREE char *checkout = has_modules ? git_top_folder() : NULL;
    struct compare_options options = diff_report_compare_options(&settings->report);
    options.checkouts[BASE] = options.checkouts[HEAD] = checkout;
    return diff_report(&evidence, &options, NULL, &settings->report);
}

const struct command diff_command = {
    .name = "diff",
    .operands = "BASE HEAD",
    .summary = "Say what got slower between two profiles, or benchmark results",
    .groups = (const struct option_group[]){{"Runs", run_specs},
                                            {"Comparing", diff_report_specs,
                                             offsetof(struct diff_settings, report)},
                                            RENDER_OPTIONS(struct diff_settings, report.picture),
                                            INPUT_OPTIONS(struct diff_settings, report.input),
                                            {0}},
    .perform = diff,
    .settings_size = sizeof(struct diff_settings),
};
