#include "files/input.h"

#include "base/log.h"
#include "debuginfod/names.h"
#include "files/read.h"
#include "naming/namer.h"
#include "profile/merge.h"
#include "profile/quality.h"
#include "profile/split.h"
#include "profile/weighing.h"
#include "python/fold.h"

struct error *input_choose_event(const struct input_options *options, struct profile *profile)
{
    if (!profile->metrics.count)
        return NULL;
    if (options->event)
        TRY(error_context(profile_find_metric(profile, options->event, &profile->default_metric),
                          "--event-filter"));
    struct weighing shown;
    TRY(weighing_choose(profile, options->view.sample_index, &shown));
    if (metric_is_event(profile, &profile->metrics.items[shown.metric]))
        profile->default_metric = shown.metric;
    return NULL;
}

static bool needs_addresses(const struct input_options *options)
{
    return options->view.granularity == GRANULARITY_ADDRESSES ||
           options->view.show_unknown_addresses || options->find_inlined;
}

struct error *input_load(const struct input_options *options, const char *path,
                         struct profile *profile)
{
    const struct read_options reading = {
        .event = options->event ?: options->view.sample_index,
        .keep_timeline = options->keep_timeline || options->filter.skip,
        .drop_addresses = options->is_only_viewed && !needs_addresses(options),
        .find_inlined = options->find_inlined,
        .symbol_directory = options->symbol_directory,
    };
    profile_init(profile);
    AUTO_SOURCE source = {0};
    TRY(source_open(&source, path));
    TRY(files_read(&source, &reading, profile));
    profile_name_late(profile, options->symbol_directory);
    if (options->debuginfod)
        debuginfod_name_profile(profile, options->symbol_directory);
    TRY(error_context(input_choose_event(options, profile), "%s", source.name));
    TRY(error_context(profile_filter(profile, &options->filter), "%s", source.name));
    python_mark_libraries(profile);
    if (!options->interpreter_frames)
        python_fold_interpreter(profile);
    if (options->view.split == SPLIT_BY_FILE)
        profile_set_command(profile, source.name);
    return NULL;
}

static void warn(void *context, const char *advice)
{
    log_warning("%s", advice);
}

/* Samples that are missing leave no mark in the result. Other faults do, and `flame info` explains
 * them. */
static void warn_of_missing_samples(const struct profile *profile)
{
    const struct fact *facts = profile->facts;
    bool unfinished = facts[FACT_FINISHED].known && !facts[FACT_FINISHED].value;
    if (!profile->rows.count) {
        quality_advise(profile, warn, NULL);
    } else if (facts[FACT_LOST].value || unfinished) {
        AUTO_BUFFER quality = {0};
        quality_describe(profile, &quality);
        log_warning("the recording %s: %s", unfinished ? "did not finish" : "lost samples",
                    buffer_text(&quality));
    }
}

static void name_shown_event(const struct profile *profile)
{
    const struct metric *shown = &profile->metrics.items[profile->default_metric];
    AUTO_BUFFER others = {0};
    array_for_each (metric, &profile->metrics)
        if (metric != shown && metric->count && metric_is_event(profile, metric))
            buffer_printf(&others, "%s%s", others.size ? ", " : "",
                          profile_text(profile, metric->name));
    if (others.size)
        log_note("showing the event %s; --event-filter picks another: %s",
                 profile_text(profile, shown->name), buffer_text(&others));
}

struct error *input_load_all(const struct input_options *options, const string_list *paths,
                             struct profile *profile)
{
    if (!paths->count && isatty(STDIN_FILENO))
        return error_usage("no input given; name a profile, or pipe one in");
    memory_favour_speed();
    struct filter_matches matches = {0};
    struct input_options watching = *options;
    watching.filter.matches = options->filter.matches ?: &matches;
    TRY(input_load(&watching, paths->count ? paths->items[0] : "-", profile));
    for (size_t i = 1; i < paths->count; i++) {
        AUTO_PROFILE next = {0};
        TRY(input_load(&watching, paths->items[i], &next));
        TRY(error_context(profile_merge(profile, &next), "cannot add %s to %s", paths->items[i],
                          paths->items[0]));
    }
    if (profile->rows.count && !options->filter.matches)
        filter_warn_of_unmatched(&options->filter, matches);
    if (options->shows_quality)
        return NULL;
    warn_of_missing_samples(profile);
    if (profile->rows.count && !options->event && !options->view.sample_index)
        name_shown_event(profile);
    return NULL;
}
