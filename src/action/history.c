#include "action/history.h"

#include "action/baseline.h"
#include "base/file.h"
#include "base/log.h"
#include "compare/describe.h"
#include "github/baseline.h"
#include "github/comment.h"
#include "github/history_store.h"
#include "github/names.h"
#include "github/runner.h"
#include "history/describe.h"
#include "history/measuring.h"
#include "history/page.h"
#include "history/stored.h"

/* Only for `build` is the base known to be where the branch stood before. */
static void add_pairs(const struct action *action, const struct assessment *assessment,
                      struct history *history)
{
    const struct comparison *comparison = &assessment->comparison;
    if (!assessment->entry.row.is_compared || comparison->pairing == PAIRING_NONE ||
        !action->inputs.build || action->inputs.base_directory || action->inputs.base_run)
        return;
    history->commits.items[0].parent =
        history_string(history, json_field_text(action->run.event, "before"));
    history_add_comparison(history, comparison);
}

static struct error *add_own_commit(struct action *action, const struct assessment *assessment,
                                    struct history *history)
{
    AUTO_HISTORY own = {0};
    history_init(&own);
    struct history_commit *commit = history_append(&own, action->state.commit);
    commit->order = commit->run = action->run.id;
    commit->attempt = action->run.attempt;
    TRY(history_add_profile(&own, assessment_shown(assessment), &assessment->options.view,
                            assessment->options.checkouts[HEAD]));
    commit->time = (uint64_t)time(NULL);
    add_pairs(action, assessment, &own);
    history_merge(history, &own);
    return NULL;
}

static struct error *add_to_record(struct action *action, const struct assessment *assessment,
                                   const struct history_store *store, struct history *history,
                                   bool may_upload)
{
    TRY(add_own_commit(action, assessment, history));
    const char *branch = action->inputs.history.branch;
    struct error *error = branch ? history_keep_on_branch(store, branch, history) : NULL;
    if (action->api.was_refused)
        error = error_remedy(error, "give the job the permission 'contents: write'");
    runner_warn_of(error_context(error, "input 'history': cannot add to %s", branch));
    if (!may_upload)
        return error_new("this attempt leaves no history, since that could replace an earlier "
                         "attempt's, which it has not read");
    AUTO_BUFFER record = {0};
    size_t dropped = history_encode(history, &record);
    if (dropped)
        log_note("the history is full, so its %zu oldest commits are dropped", dropped);
    const char *path = action_path(action, action_text(action, "%s" HISTORY_SUFFIX, store->name));
    TRY(file_replace(path, record.data, record.size, NULL));
    return action_offer_upload(action, "history", path);
}

/* The newest, if it is among the recent commits. */
static void tell_step(struct action *action, const struct trend *trend, struct comment_entry *entry)
{
    const struct trend_step *newest = NULL;
    size_t others = 0;
    array_for_each (step, &trend->steps) {
        if (newest && newest->point.commit == step->point.commit) {
            others += !step_is_repetition(trend, step);
        } else {
            newest = step;
            others = 0;
        }
    }
    const struct history *history = trend->history;
    size_t age = newest ? history->commits.count - 1 - newest->point.commit : SIZE_MAX;
    if (age >= RECENT_COMMITS)
        return;
    AUTO_BUFFER words = {0};
    buffer_append_text(&words, "A step appeared at ");
    describe_place(trend, newest, &words);
    if (age)
        buffer_printf(&words, ", %zu commit%s ago", age, age == 1 ? "" : "s");
    buffer_append_text(&words, ": ");
    describe_step(newest, &words);
    if (others)
        buffer_printf(&words, ". %zu more series stepped there", others);
    entry->history_note = action_text(action, "%s.", buffer_text(&words));
    entry->step_commit = arena_text(
        &action->texts, history_text(history, history->commits.items[newest->point.commit].id));
}

/* A bare limit is on what was sampled. Null, or not set, where there is none. */
static const struct limit *limit_of(const struct gate *gate, const struct history_series *series)
{
    if (series->kind == SERIES_BENCHMARK)
        return gate_limit_of(
            gate, &(struct benchmark_change){.name = series->name,
                                             .unit = series->unit,
                                             .bigger_is_better = series->bigger_is_better});
    if (series->kind != SERIES_MEASURE)
        return NULL;
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (!strcmp(series->name, measure_key(measure)) &&
            (measure != MEASURE_CPU || gate->measures[measure].is_set))
            return &gate->measures[measure];
    return &gate->sampled;
}

/* As for the gate, the whole interval must lie past the limit. */
static void tell_creep(struct action *action, const struct trend *trend,
                       struct comment_entry *entry)
{
    const struct series_trend *worst = NULL;
    size_t count = 0;
    array_for_each (series, &trend->series) {
        const struct limit *limit = limit_of(&action->inputs.gate, series->series);
        const struct log_change shift = series->fit.recent.shift;
        if (!limit || !limit->is_set || !shift.margin || !trend_is_worse(series, shift) ||
            series->points.items[series->points.count - 1].commit + 1 <
                trend->history->commits.count ||
            fabs(shift.size) - shift.margin <= log1p(limit->change))
            continue;
        count++;
        if (!worst || fabs(shift.size) > fabs(worst->fit.recent.shift.size))
            worst = series;
    }
    if (!worst)
        return;
    AUTO_BUFFER words = {0};
    const struct drift *recent = &worst->fit.recent;
    buffer_printf(&words, "Over the last %u commits of %s, %s has changed by ",
                  recent->last - recent->first, action->run.default_branch,
                  series_title(worst->series));
    describe_shift(recent->shift, &words);
    buffer_printf(&words, ", past the limit of %g%%.",
                  100 * limit_of(&action->inputs.gate, worst->series)->change);
    if (count > 1)
        buffer_printf(&words, " So %s %zu more series.", count == 2 ? "has" : "have", count - 1);
    entry->history_note = action_text(action, "%s%s%s", entry->history_note ?: "",
                                      entry->history_note ? " " : "", buffer_text(&words));
}

static bool is_pull_into_default_branch(const struct action *action)
{
    return action->inputs.compare && action_first_pull(action) &&
           !strcmp(action->state.pulls.items[0].base, action->run.default_branch) &&
           action_job_count(action) <= MOST_COMMENTING_JOBS;
}

struct error *action_follow_history(struct action *action, struct assessment *assessment)
{
    bool adds = action_leaves_baseline(action) && !outcome_is_failure(&action->state.outcome);
    if (!action->inputs.history.is_on || (!adds && !is_pull_into_default_branch(action)))
        return NULL;
    AUTO_FREE char *name = baseline_stem(&action->run, action->state.baseline_key);
    const struct history_store store = {&action->api, &action->run, name,
                                        action_text(action, "History of %s", action->state.name),
                                        !adds};
    AUTO_HISTORY history = {0};
    history_init(&history);
    history.repository = history_string(
        &history, action_text(action, "%s/%s", action->run.server_url, action->run.repository));
    bool may_upload;
    /* A workflow that never asked for a history gets no warning for want of one. */
    struct error *error = history_merge_artifacts(&store, &history, &may_upload);
    if (error)
        log_note("no earlier history: %s%s", error->message,
                 action->api.was_refused ? "; give the job the permission actions: read" : "");
    error_destroy(error);
    if (adds)
        runner_warn_of(add_to_record(action, assessment, &store, &history, may_upload));
    if (history.commits.count < 2)
        return NULL;

    AUTO_TREND trend = trend_of(&history);
    if (adds)
        tell_step(action, &trend, &assessment->entry);
    tell_creep(action, &trend, &assessment->entry);
    if (assessment->entry.history_note)
        log_note("%s", assessment->entry.history_note);
    AUTO_BUFFER page = {0};
    trend_write_html(&trend, store.title, &page);
    const char *path = action_artifact_path(action, HISTORY_PAGE_SUFFIX);
    TRY(file_replace(path, page.data, page.size, NULL));
    return action_offer_upload(action, "history-page", path);
}
