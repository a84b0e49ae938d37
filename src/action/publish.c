/* The stage that writes the summary and the comment, once everything is uploaded. */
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

static comment_entry_list read_entries(struct action *action)
{
    json_auto_t *stored = NULL;
    error_destroy(read_json(action_path(action, ENTRIES_FILE), &stored));
    return comment_entries_from_json(stored, &action->texts);
}

struct error *action_add_entries(struct action *action, const comment_entry_list *entries)
{
    const comment_entry_list earlier = read_entries(action);
    json_auto_t *all = comment_entries_to_json(&earlier);
    json_object_update_new(all, comment_entries_to_json(entries));
    return write_json(action_path(action, ENTRIES_FILE), all);
}

static void link_uploads(struct action *action, comment_entry_list *entries)
{
    /* A report that merged nothing may share its name with a job's entry. */
    struct comment_entry *own =
        action->state.head ? comment_entries_find(entries, action->state.key) : NULL;
    array_for_each (entry, entries)
        if (entry == own || action->run.is_other_run)
            entry->gallery = runner_count("FLAME_ACTION_GALLERY");
    if (!own)
        return;
    own->graph = runner_count("FLAME_ACTION_GRAPH");
    own->page = runner_count("FLAME_ACTION_PAGE");
    own->difference = runner_count("FLAME_ACTION_DIFFERENCE");
    own->history_page = runner_count("FLAME_ACTION_HISTORY_PAGE");
    own->bundle = runner_count("FLAME_ACTION_BUNDLE");
    AUTO_FREE char *url = run_artifact_url(&action->run, action->run.own_id, own->graph);
    if (url)
        log_note("the graph: %s", url);
}

static struct error *write_summary(struct action *action, const comment_entry_list *entries)
{
    comment_entry_list shown = {0};
    array_for_each (entry, entries) {
        arena_push(&action->texts, &shown, *entry);
        shown.items[shown.count - 1].quiet = false;
    }
    AUTO_BUFFER summary = {0};
    page_write(&(struct page){&action->run, &shown, LARGEST_SUMMARY}, &summary);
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

static struct error *comment(struct action *action, const comment_entry_list *entries)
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
    comment_entry_list entries = read_entries(action);
    if (!entries.count)
        return NULL;
    link_uploads(action, &entries);
    if (action->inputs.summary)
        runner_warn_of(write_summary(action, &entries));
    return action->inputs.comment ? comment(action, &entries) : NULL;
}
