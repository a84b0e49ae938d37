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

enum { FEWEST_CHARTED = 2 }; /* commits */

/* Only for `build` is the base known to be where the branch stood before. */
static bool is_paired_with_parent(const struct action *action, const struct assessment *assessment)
{
    return assessment->entry.row.is_compared && assessment->comparison.pairing != PAIRING_NONE &&
           action->inputs.build && !action->inputs.base_directory && !action->inputs.base_run;
}

static struct error *add_own_commit(struct action *action, const struct assessment *assessment,
                                    struct history *history)
{
    struct history_commit *commit = history_append(history, action->state.commit);
    commit->parent = history_string(history, json_field_text(action->run.event, "before"));
    commit->order = commit->run = action->run.id;
    commit->attempt = action->run.attempt;
    TRY(history_add_profile(history, assessment_shown(assessment), &assessment->options.view,
                            assessment->options.checkouts[HEAD]));
    commit->time = (uint64_t)time(NULL);
    if (is_paired_with_parent(action, assessment))
        history_add_comparison(history, &assessment->comparison);
    return NULL;
}

static struct error *offer_record(struct action *action, const struct history_store *store,
                                  struct history *history)
{
    if (!history_store_update(store, history))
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
static void tell_recent_change(struct action *action, const struct trend *trend,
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

/* Also starts the history that the store is to fill. */
static struct history_store open_store(struct action *action, const struct assessment *assessment,
                                       struct history *history)
{
    history_init(history);
    history->repository = history_string(
        history, action_text(action, "%s/%s", action->run.server_url, action->run.repository));
    return (struct history_store){&action->api, &action->run, assessment->history_name,
                                  action_text(action, "History of %s", assessment->entry.row.name),
                                  action->inputs.history.branch};
}

void action_redraw_history(struct action *action, const struct assessment *assessment,
                           struct buffer *page)
{
    AUTO_HISTORY history;
    const struct history_store store = open_store(action, assessment, &history);
    history_store_read(&store, &history);
    AUTO_TREND trend = trend_of(&history);
    if (history.commits.count >= FEWEST_CHARTED)
        trend_write_html(&trend, store.title, page);
}

struct error *action_follow_history(struct action *action, struct assessment *assessment)
{
    bool adds = action_leaves_baseline(action) && !outcome_is_failure(&action->state.outcome);
    if (!action->inputs.history.is_on || (!adds && !is_pull_into_default_branch(action)))
        return NULL;
    AUTO_FREE char *name = baseline_stem(&action->run, action->state.baseline_key);
    assessment->history_name = arena_text(&action->texts, name);
    AUTO_HISTORY history;
    const struct history_store store = open_store(action, assessment, &history);
    if (adds) {
        TRY(add_own_commit(action, assessment, &history));
        runner_warn_of(offer_record(action, &store, &history));
    } else {
        history_store_read(&store, &history);
    }
    if (history.commits.count < FEWEST_CHARTED)
        return NULL;

    AUTO_TREND trend = trend_of(&history);
    if (adds)
        tell_step(action, &trend, &assessment->entry);
    tell_recent_change(action, &trend, &assessment->entry);
    if (assessment->entry.history_note)
        log_note("%s", assessment->entry.history_note);
    AUTO_BUFFER page = {0};
    trend_write_html(&trend, store.title, &page);
    const char *path = action_artifact_path(action, HISTORY_PAGE_SUFFIX);
    TRY(file_replace(path, page.data, page.size, NULL));
    return action_offer_upload(action, "history-page", path);
}
