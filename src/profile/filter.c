#include "profile/filter.h"

#include "base/log.h"
#include "profile/hide.h"
#include "profile/pattern.h"

/* What a stack holds. */
enum {
    HAS_FOCUS = 1 << 0,
    HAS_IGNORED = 1 << 1,
    HAS_PROGRAM = 1 << 2, /* a module that matches `process` */
    HAS_ROOT = 1 << 3,    /* a first frame that does */
};

struct filter {
    struct profile *profile;
    struct pattern_list process, focus, ignore;
    uint8_t *stack_marks;
    bool *wanted_threads;
    stack_id *stacks_left; /* by stack; null where no frames are hidden */
};

struct error *filter_check_pattern(const char *text)
{
    struct pattern *pattern;
    struct error *error = pattern_create(text, &pattern);
    pattern_destroy(pattern);
    return error;
}

static void filter_deinit(struct filter *filter)
{
    pattern_list_deinit(&filter->process);
    pattern_list_deinit(&filter->focus);
    pattern_list_deinit(&filter->ignore);
    free(filter->stack_marks);
    free(filter->wanted_threads);
    free(filter->stacks_left);
}

static uint8_t mark_location(struct filter *filter, const struct location *location)
{
    const struct profile *profile = filter->profile;
    const struct module *module = &profile->modules.items[location->module];
    uint8_t marks = 0;
    if (module->kind == MODULE_PROGRAM && pattern_list_match(&filter->process, module->path))
        marks |= HAS_PROGRAM;
    if (!location->frame) {
        marks |= pattern_list_match_unnamed(&filter->focus, module) ? HAS_FOCUS : 0;
        marks |= pattern_list_match_unnamed(&filter->ignore, module) ? HAS_IGNORED : 0;
    }
    for (frame_id id = location->frame; id; id = profile->frames.items[id].inlined_into) {
        string_id name = profile->functions.items[profile->frames.items[id].function].name;
        marks |= pattern_list_match(&filter->focus, name) ? HAS_FOCUS : 0;
        marks |= pattern_list_match(&filter->ignore, name) ? HAS_IGNORED : 0;
        marks |= pattern_list_match(&filter->process, name) ? HAS_ROOT : 0;
    }
    return marks;
}

static void mark_stacks(struct filter *filter)
{
    const struct profile *profile = filter->profile;
    AUTO_FREE uint8_t *location_marks = xmalloc(profile->locations.count);
    for (location_id id = 0; id < profile->locations.count; id++)
        location_marks[id] = mark_location(filter, &profile->locations.items[id]);
    filter->stack_marks = xcalloc(profile->stacks.count, sizeof *filter->stack_marks);
    for (stack_id id = 1; id < profile->stacks.count; id++) {
        const struct stack *stack = &profile->stacks.items[id];
        filter->stack_marks[id] =
            filter->stack_marks[stack->caller] |
            (location_marks[stack->location] & ~(stack->caller ? HAS_ROOT : 0));
    }
}

static void mark_threads(struct filter *filter)
{
    const struct profile *profile = filter->profile;
    filter->wanted_threads = xcalloc(profile->threads.count, sizeof *filter->wanted_threads);
    array_for_each (row, &profile->rows) {
        const struct thread *thread = &profile->threads.items[row->thread];
        filter->wanted_threads[row->thread] |=
            pattern_list_match(&filter->process, thread->executable ?: thread->name) ||
            (!thread->executable && (filter->stack_marks[row->stack] & HAS_PROGRAM));
    }
}

static bool keeps(const struct filter *filter, const struct row *row)
{
    uint8_t marks = filter->stack_marks[row->stack];
    bool is_wanted_process =
        filter->wanted_threads[row->thread] ||
        (!filter->profile->threads.items[row->thread].name && marks & HAS_ROOT);
    return (!filter->process.count || is_wanted_process) &&
           (!filter->focus.count || marks & HAS_FOCUS) && !(marks & HAS_IGNORED);
}

static void add_after(struct profile *profile, struct row row, const struct moment *moment,
                      uint64_t skip)
{
    row.count = moment->count;
    row.total = moment->total;
    if (moment->time >= skip) {
        profile_add_at(profile, &row, moment->time);
    } else if (row_traits(profile, &row)->is_interval && row.total > skip - moment->time) {
        row.total -= skip - moment->time;
        profile_add_at(profile, &row, skip);
    }
}

static void rebuild_rows(const struct filter *filter, uint64_t skip)
{
    struct profile *profile = filter->profile;
    size_t row_count = profile->rows.count;
    size_t moment_count = profile->timeline.count;
    AUTO_FREE struct row *rows = TAKE(profile->rows.items);
    AUTO_FREE struct moment *moments = TAKE(profile->timeline.items);
    table_deinit(&profile->rows);
    profile->timeline.count = profile->timeline.capacity = 0;
    array_for_each (metric, &profile->metrics)
        metric->count = metric->total = 0;
    for (size_t i = 0; i < (moment_count ?: row_count); i++) {
        struct row row = rows[moment_count ? moments[i].row : i];
        if (!keeps(filter, &row))
            continue;
        row.stack = filter->stacks_left ? filter->stacks_left[row.stack] : row.stack;
        if (moment_count)
            add_after(profile, row, &moments[i], skip);
        else
            profile_add(profile, &row);
    }
}

static uint64_t sample_count(const struct profile *profile)
{
    return profile->metrics.items[profile->default_metric].count;
}

struct error *profile_filter(struct profile *profile, const struct filter_options *options)
{
    bool hides = *options->hide || *options->show;
    if (!profile->rows.count ||
        !(*options->process || *options->focus || *options->ignore || options->skip || hides))
        return NULL;
    /* Folded text has a timeline that is only an order. */
    bool has_times = profile->facts[FACT_WALL_TIME].known || profile->facts[FACT_SAMPLER].known;
    if (options->skip && !(profile->timeline.count && has_times))
        return error_new("--skip needs the time of each sample, which this input lacks; use a "
                         ".flame file, perf.data or perf script text");
    AUTO(filter_deinit) struct filter filter = {profile};
    TRY(pattern_list_init(&filter.process, options->process, profile));
    TRY(pattern_list_init(&filter.focus, options->focus, profile));
    TRY(pattern_list_init(&filter.ignore, options->ignore, profile));
    mark_stacks(&filter);
    mark_threads(&filter);
    TRY(pattern_list_failure(&filter.process) ?: pattern_list_failure(&filter.focus) ?: pattern_list_failure(&filter.ignore));
    if (hides)
        TRY(hide_frames(profile, options, &filter.stacks_left));

    uint64_t removed = sample_count(profile);
    rebuild_rows(&filter, options->skip);
    removed -= sample_count(profile);
    profile_set_fact(profile, FACT_FILTERED, profile->facts[FACT_FILTERED].value + removed);
    if (removed) {
        /* These counted the samples that have gone, too. */
        profile->facts[FACT_TRUNCATED] = profile->facts[FACT_JOINED] = (struct fact){0};
    }
    return NULL;
}

static void warn_of_unmatched(const char *option, const char *const *texts, pattern_set matches)
{
    for (size_t i = 0; i < MOST_PATTERNS && texts[i]; i++)
        if (!(matches & 1U << i))
            log_warning("--%s '%s' matches no function, source file or binary; 'flame top' lists "
                        "the names",
                        option, texts[i]);
}

void filter_warn_of_unmatched(const struct filter_options *options, struct filter_matches matches)
{
    warn_of_unmatched("hide", options->hide, matches.hide);
    warn_of_unmatched("show", options->show, matches.show);
}
