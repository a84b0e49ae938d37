#include "cli/input.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/units.h"
#include "files/read.h"
#include "naming/namer.h"
#include "profile/merge.h"
#include "profile/quality.h"
#include "profile/split.h"
#include "profile/weighing.h"

enum { MOST_PARTS = 1000 };

/* The field is an array of `most` texts, which ends at the first null. */
static struct error *option_repeated(const struct option_spec *spec, const char *value, void *field)
{
    const char **texts = field;
    for (size_t i = 0; i < spec->most; i++)
        if (!texts[i])
            return option_text(spec, value, &texts[i]);
    return error_usage("give it at most %s times", format_count(spec->most).text);
}

static struct error *option_pattern(const struct option_spec *spec, const char *value, void *field)
{
    TRY(filter_check_pattern(value));
    return *value ? option_repeated(spec, value, field) : NULL;
}

static struct error *option_folder(const struct option_spec *spec, const char *value, void *field)
{
    struct stat status;
    int code = stat(value, &status) ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    if (code)
        return error_usage("%s: %s; name the folder that holds the files", value, strerror(code));
    return option_text(spec, value, field);
}

#define FIELD(name) offsetof(struct input_options, name)

const struct option_spec input_option_specs[] = {
    {"granularity", "functions|filefunctions|files|lines|addresses", option_choice,
     FIELD(view.granularity), "What one frame stands for (default: functions)"},
    {"sample-index", "NAME|N", option_text, FIELD(view.sample_index),
     "The sample type or event to weigh by; 'samples' gives plain counts"},
    {"event-filter", "EVENT", option_text, FIELD(event),
     "The perf event to show, where there are several"},
    {"mean", NULL, option_true, FIELD(view.mean), "Show the mean per sample, not the sum"},
    {"threads", "name|pid|tid|none", option_choice, FIELD(view.thread_root),
     "What the root frame tells threads apart by (default: name)"},
    {"no-inline", NULL, option_true, FIELD(view.no_inline),
     "Count inlined functions as part of their callers"},
    {"collapse-recursion", NULL, option_true, FIELD(view.collapse_recursion),
     "Show a function that calls itself as one frame"},
    {"skip-after", "FUNCTION", option_repeated, FIELD(view.skip_after),
     "Leave out the callers of this function; may be repeated", .most = MOST_SKIP_AFTER},
    {"process", "RE", option_pattern, FIELD(filter.process),
     "Keep only processes whose executable's path matches; may be repeated", .most = MOST_PATTERNS},
    {"focus", "RE", option_pattern, FIELD(filter.focus),
     "Keep only stacks with a matching function; may be repeated", .most = MOST_PATTERNS},
    {"ignore", "RE", option_pattern, FIELD(filter.ignore),
     "Drop stacks with a matching function; may be repeated", .most = MOST_PATTERNS},
    {"skip", "DURATION", option_duration, FIELD(filter.skip),
     "Drop the start of the run, as in 3s"},
    {"split", "none|command|file", option_choice, FIELD(view.split),
     "Tell apart each command line or input file: a root frame for each and, for the heaviest, a "
     "table or output files of their own"},
    {"split-limit", "N", option_count, FIELD(view.split_limit),
     "How many get their own (default: 10)", 1, MOST_PARTS},
    {"symbols", "DIR", option_folder, FIELD(symbol_directory),
     "Look for binaries and debug files here too"},
    {0},
};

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
        .keep_event_modifiers = strchr(options->event ?: options->view.sample_index ?: "", ':'),
        .keep_timeline = options->keep_timeline || options->filter.skip,
        .drop_addresses = options->is_only_viewed && !needs_addresses(options),
        .find_inlined = options->find_inlined,
        .symbol_directory = options->symbol_directory,
    };
    profile_init(profile);
    AUTO_SOURCE source = {0};
    TRY(source_open(&source, path));
    TRY(format_read(&source, &reading, profile));
    profile_name_late(profile, options->symbol_directory);
    TRY(error_context(input_choose_event(options, profile), "%s", source.name));
    TRY(error_context(profile_filter(profile, &options->filter), "%s", source.name));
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
    TRY(input_load(options, paths->count ? paths->items[0] : "-", profile));
    for (size_t i = 1; i < paths->count; i++) {
        AUTO_PROFILE next = {0};
        TRY(input_load(options, paths->items[i], &next));
        TRY(error_context(profile_merge(profile, &next), "cannot add %s to %s", paths->items[i],
                          paths->items[0]));
    }
    if (options->shows_quality)
        return NULL;
    warn_of_missing_samples(profile);
    if (profile->rows.count && !options->event && !options->view.sample_index)
        name_shown_event(profile);
    return NULL;
}
