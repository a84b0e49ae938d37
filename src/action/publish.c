/* The last stages, once everything is uploaded: the summary, the comment, and the gate. */
#include "action/action.h"
#include "base/log.h"
#include "github/comment.h"
#include "github/page.h"
#include "github/pulls.h"
#include "github/runner.h"

#define ENTRIES_FILE "entries.json"
#define OWN_TOKEN_VARIABLE "FLAME_ACTION_HAS_OWN_TOKEN"

enum { LARGEST_SUMMARY = 1000 << 10, MOST_RIVALS = 20 };

void action_find_pulls(struct action *action)
{
    const struct action_inputs *inputs = &action->inputs;
    if (action->state.has_sought_pulls || (!inputs->comment && !inputs->compare))
        return;
    action->state.has_sought_pulls = true;
    struct error *error = pulls_find(&action->api, &action->run, inputs->pull_request,
                                     &action->texts, &action->state.pulls);
    if (error && !run_is_on_default_branch(&action->run)) {
        action->state.pulls_error = action_text(action, "%s", error->message);
        action->state.pulls_refused = action->api.was_refused;
    }
    error_destroy(error);
}

uint64_t action_first_pull(const struct action *action)
{
    return action->state.pulls.count ? action->state.pulls.items[0].number : 0;
}

static json_t *read_entries(struct action *action)
{
    json_t *entries = NULL;
    error_destroy(read_json(action_path(action, ENTRIES_FILE), &entries));
    return entries ?: json_object();
}

struct error *action_add_entries(struct action *action, json_t *entries)
{
    json_auto_t *all = read_entries(action);
    json_object_update(all, entries);
    return write_json(action_path(action, ENTRIES_FILE), all);
}

static void link_uploads(struct action *action, json_t *entries)
{
    json_t *own = json_object_get(entries, action->state.key);
    field_set_count(own, "graph", runner_count("FLAME_ACTION_GRAPH"));
    field_set_count(own, "difference", runner_count("FLAME_ACTION_DIFFERENCE"));
    field_set_count(own, "bundle", runner_count("FLAME_ACTION_BUNDLE"));
    const char *key;
    json_t *entry;
    json_object_foreach (entries, key, entry)
        if (entry == own || action->run.is_other_run)
            field_set_count(entry, "gallery", runner_count("FLAME_ACTION_GALLERY"));
    AUTO_FREE char *url =
        run_artifact_url(&action->run, action->run.own_id, field_count(own, "graph"));
    if (url)
        log_note("the graph: %s", url);
}

static struct error *write_summary(const struct action *action, json_t *entries)
{
    json_auto_t *shown = json_deep_copy(entries);
    const char *key;
    json_t *entry;
    json_object_foreach (shown, key, entry)
        json_object_del(entry, "quiet");
    AUTO_BUFFER summary = {0};
    page_write(&(struct page){&action->run, shown, LARGEST_SUMMARY}, &summary);
    return runner_add_summary(&summary);
}

static struct error *explain(const struct action *action, struct error *error, bool was_refused)
{
    error = error_context(error, "cannot comment on the pull request");
    if (!was_refused)
        return error;
    if (action->run.is_from_fork && !strcmp(action->run.event_name, "pull_request"))
        return error_remedy(error, "a fork's run can never write, so comment from a workflow_run "
                                   "workflow with the report/ action (flame-action/report)");
    return error_remedy(
        error, "give the job the permission 'pull-requests: write', or set 'comment: false'");
}

static struct error *comment(struct action *action, const json_t *entries)
{
    const struct action_state *state = &action->state;
    uint64_t jobs = action_job_count(action);
    if (state->pulls_error)
        return explain(action, error_new("%s", state->pulls_error), state->pulls_refused);
    if (action_first_pull(action) && jobs > MOST_COMMENTING_JOBS) {
        runner_notice("a matrix of more than %d jobs is too large to comment from each; add a job "
                      "with the report/ action (flame-action/report)",
                      MOST_COMMENTING_JOBS);
        return NULL;
    }
    array_for_each (pull, &state->pulls) {
        const struct comment_request request = {
            .run = &action->run,
            .pull = pull->number,
            .entries = entries,
            .are_all_entries = action_is_report(action),
            .only_on_change = action->inputs.comment == COMMENT_ON_CHANGE,
            .has_own_token = !strcmp(runner_variable(OWN_TOKEN_VARIABLE), "true"),
            .rivals = jobs ? MIN(jobs - 1, MOST_RIVALS) : 0,
        };
        struct error *error = comment_publish(&action->api, &request);
        if (error)
            return explain(action, error, action->api.was_refused || action->api.status == 404);
    }
    return NULL;
}

struct error *action_publish(struct action *action)
{
    json_auto_t *entries = read_entries(action);
    if (!json_object_size(entries))
        return NULL;
    link_uploads(action, entries);
    if (action->inputs.summary)
        runner_warn_of(write_summary(action, entries));
    return action->inputs.comment ? comment(action, entries) : NULL;
}

struct error *action_gate(struct action *action)
{
    if (!action->state.regression)
        return NULL;
    return error_new("%s. That is past 'fail-on-regression: %g%%'", action->state.regression,
                     100 * action->inputs.gate.sampled.change);
}
