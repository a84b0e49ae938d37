/* `flame diff`: what got slower between two versions. */
#include "cli/diff.h"

#include "cli/command.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/render_options.h"
#include "compare/describe.h"
#include "compare/differential.h"
#include "compare/gate.h"
#include "profile/split.h"

enum { MOST_MARKDOWN_ROWS = 20 };

struct diff_settings {
    string_list base, head, outputs;
    bool as_json, as_markdown;
    enum workload workload;
    struct gate gate;
    struct differential_options folded;
    struct input_options input;
    struct render_options picture;
};

static struct error *option_gate(const struct option_spec *spec, const char *value, void *field)
{
    return gate_parse(value, field);
}

#define FIELD(name) offsetof(struct diff_settings, name)

static const struct option_spec diff_specs[] = {
    {"base", "FILE", option_append, FIELD(base), "A run of the old version; may be repeated"},
    {"head", "FILE", option_append, FIELD(head), "A run of the new version; may be repeated"},
    {"workload", WORKLOAD_NAMES, option_choice, FIELD(workload),
     "Whether the command does fixed work or runs for a set time (default: timed where a "
     "benchmark harness shows)"},
    {"fail-on-regression", "PERCENT", option_gate, FIELD(gate),
     "Exit with 1 if something is slower by more than this, as in 10%, at the low end of its "
     "interval"},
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

static struct error *load_runs(const struct input_options *options, const string_list *paths,
                               profile_parts *profiles)
{
    array_for_each (path, paths) {
        array_push(profiles, {0});
        TRY(input_load(options, *path, &profiles->items[profiles->count - 1]));
    }
    return NULL;
}

struct error *diff_write_picture(const char *path, struct runs base, struct runs head,
                                 const struct view_options *view,
                                 const struct comparison *comparison,
                                 const struct render_options *picture)
{
    AUTO_PROFILE profile;
    profile_init(&profile);
    TRY(differential_profile(base, head, view,
                             &(struct differential_options){.comparison = comparison}, &profile));
    AUTO_ARRAY(const char *) changed = {0};
    array_for_each (function, &comparison->functions)
        if (function_change_finding(function)->verdict >= VERDICT_SLOWER)
            array_push(&changed, function->name);
    array_for_each (note, &comparison->notes)
        profile_add_note(&profile, *note);
    AUTO_BUFFER headline = {0};
    comparison_headline(comparison, false, &headline);

    struct render_options options = *picture;
    options.subtitle = options.subtitle ?: buffer_text(&headline);
    options.findings = (struct findings){true, changed.items, changed.count};
    return output_write(path, &profile, &(struct view_options){0}, &options);
}

static struct error *write_folded(const char *path, struct runs base, struct runs head,
                                  const struct diff_settings *settings)
{
    AUTO_PROFILE profile;
    profile_init(&profile);
    TRY(differential_profile(base, head, &settings->input.view, &settings->folded, &profile));
    return output_write(path, &profile, &(struct view_options){0}, &settings->picture);
}

static struct error *check_settings(struct diff_settings *settings, const string_list *operands)
{
    if (operands->count == 2 && !settings->base.count && !settings->head.count) {
        array_push(&settings->base, operands->items[0]);
        array_push(&settings->head, operands->items[1]);
    } else if (operands->count || !settings->base.count || !settings->head.count) {
        return error_usage("give two profiles, BASE and HEAD, or --base before each run of one "
                           "version and --head before each of the other");
    }
    if (settings->as_json && settings->as_markdown)
        return error_usage("give --json or --markdown, not both");
    if (settings->picture.flamechart || settings->input.view.mean)
        return error_usage("a comparison is of sums; leave out --flamechart and --mean");
    array_for_each (path, &settings->outputs) {
        enum output_format format = output_format_of(*path);
        if (format != OUTPUT_SVG && format != OUTPUT_HTML && format != OUTPUT_FOLDED)
            return error_usage("cannot write a comparison as '%s'; end the name in .svg, .html or "
                               ".folded",
                               *path);
    }
    return outputs_check(&settings->outputs);
}

static struct error *print(const struct comparison *comparison,
                           const struct diff_settings *settings)
{
    AUTO_BUFFER text = {0};
    if (settings->as_json) {
        comparison_write_json(comparison, &text);
    } else if (settings->as_markdown) {
        comparison_headline(comparison, true, &text);
        buffer_append_text(&text, "\n\n");
        comparison_write_markdown(comparison, MOST_MARKDOWN_ROWS, &text);
    } else {
        comparison_write_table(comparison, &text);
    }
    return command_print(&text);
}

static struct error *diff(void *parsed, const string_list *operands)
{
    struct diff_settings *settings = parsed;
    TRY(check_settings(settings, operands));
    settings->input.keep_timeline = true;
    AUTO_PROFILE_PARTS profiles = {0};
    TRY(load_runs(&settings->input, &settings->base, &profiles));
    TRY(load_runs(&settings->input, &settings->head, &profiles));
    const struct runs base = {profiles.items, settings->base.count};
    const struct runs head = {profiles.items + base.count, settings->head.count};
    const struct view_options *view = &settings->input.view;

    AUTO_COMPARISON comparison = {0};
    TRY(compare_runs(base, head, view, settings->workload, &comparison));
    array_for_each (path, &settings->outputs)
        TRY(output_format_of(*path) == OUTPUT_FOLDED
                ? write_folded(*path, base, head, settings)
                : diff_write_picture(*path, base, head, view, &comparison, &settings->picture));
    TRY(print(&comparison, settings));
    if (gate_fails(&settings->gate, &comparison))
        return error_new("the regression is larger than the limit of %g%%",
                         100 * settings->gate.limit);
    return NULL;
}

const struct command diff_command = {
    .name = "diff",
    .operands = "BASE HEAD",
    .summary = "Say what got slower between two versions",
    .groups = (const struct option_group[]){{"Comparing", diff_specs},
                                            RENDER_OPTIONS(struct diff_settings, picture),
                                            INPUT_OPTIONS(struct diff_settings, input),
                                            {0}},
    .perform = diff,
    .settings_size = sizeof(struct diff_settings),
};
