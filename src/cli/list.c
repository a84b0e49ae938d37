/* `flame list`: a function's source, with the weight of each line. */
#include "base/log.h"
#include "cli/command.h"
#include "files/input.h"
#include "format/listing_table.h"
#include "options/input_options.h"
#include "profile/function_choice.h"

struct list_settings {
    struct input_options input;
    struct source_search search;
    string_list base;
    bool full_names;
};

#define FIELD(name) offsetof(struct list_settings, name)

static const struct option_spec list_specs[] = {
    {"source-path|source_path", "DIR", option_folders, FIELD(search.folders),
     "Look for the source under this folder (default: the current one); may be repeated",
     .most = MOST_SOURCE_FOLDERS},
    {"base|diff-base|diff_base", "FILE", option_append, FIELD(base),
     "Mark the lines that changed since this run of the old version; may be repeated"},
    {"full-names", NULL, option_true, FIELD(full_names),
     "Keep the template arguments of long names"},
    {0},
};

struct listed_side {
    struct profile profile;
    struct line_weights weights;
};

static void listed_side_deinit(struct listed_side *side)
{
    line_weights_deinit(&side->weights);
    profile_deinit(&side->profile);
}

static struct error *load(const struct input_options *options, const string_list *paths,
                          struct listed_side *side)
{
    TRY(input_load_all(options, paths, &side->profile));
    struct view_options view = options->view;
    view.display_names = view.waits_at_blocking_call = true;
    return line_weights_init(&side->weights, &side->profile, &view);
}

/* Whoever gives two versions as two inputs most likely wants them compared. */
static void warn_of_mixed_builds(const struct profile *profile)
{
    AUTO_FREE string_id *build_ids = xcalloc(profile->strings.count, sizeof *build_ids);
    array_for_each (module, &profile->modules) {
        if (!module->build_id || module->kind != MODULE_PROGRAM)
            continue;
        string_id *known = &build_ids[module->path];
        if (*known && *known != module->build_id) {
            log_warning("the inputs are summed, but hold different builds of %s; to compare them, "
                        "put --base before the old one",
                        profile_text(profile, module->path));
            return;
        }
        *known = module->build_id;
    }
}

static struct error *list(void *parsed, const string_list *operands)
{
    struct list_settings *settings = parsed;
    const char *functions;
    string_list paths;
    TRY(command_take_pattern("list", operands, &functions, &paths));
    AUTO(listed_side_deinit) struct listed_side head = {0};
    AUTO(listed_side_deinit) struct listed_side base = {0};
    AUTO(line_comparison_deinit) struct line_comparison comparison = {0};
    TRY(load(&settings->input, &paths, &head));
    if (settings->base.count) {
        /* A pattern that only head has a match for is no mistake. */
        settings->input.filter.matches = &(struct filter_matches){0};
        TRY(load(&settings->input, &settings->base, &base));
        TRY(line_comparison_init(&comparison, &base.weights, settings->base.count, &head.weights,
                                 MAX(paths.count, 1)));
    } else if (paths.count > 1) {
        warn_of_mixed_builds(&head.profile);
    }

    settings->search.looks_outside = true;
    AUTO_LISTING listing = {0};
    TRY(listing_of_matches(&listing, &head.weights, &settings->search, functions));
    if (!listing.functions.count)
        return function_choice_failure(functions);
    AUTO_BUFFER text = {0};
    listing_table_write(&listing, &head.weights.tree, settings->base.count ? &comparison : NULL,
                        settings->full_names, &text);
    TRY(command_print(&text));
    listing_warn(&listing);
    return NULL;
}

const struct command list_command = {
    .name = "list",
    .operands = "RE INPUT...",
    .summary = "Show the source of the matching functions, with the weight of each line",
    .groups = (const struct option_group[]){{"Listing", list_specs},
                                            {"Reading", input_option_specs, FIELD(input),
                                             "mean|granularity|split|split-limit",
                                             "a listing has the sum for each line"},
                                            {0}},
    .perform = list,
    .settings_size = sizeof(struct list_settings),
};
