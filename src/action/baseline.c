#include "action/baseline.h"

#include <errno.h>

#include "action/files.h"
#include "base/file.h"
#include "github/artifacts.h"
#include "github/baseline.h"
#include "github/checkout.h"
#include "github/comment.h"
#include "stream/reader.h"

enum { MOST_BASELINES = 3 };

bool action_leaves_baseline(const struct action *action)
{
    return action->inputs.compare && action->inputs.upload &&
           run_is_on_default_branch(&action->run) &&
           !strcmp(action->state.commit, action->run.commit);
}

/* Unfiltered, so that a pull request may change the filters. */
struct error *action_offer_baseline(struct action *action)
{
    AUTO_FREE char *name = baseline_name(&action->run, action->state.key);
    const char *path = action_path(action, name);
    if (link(action_recording_path(action, "head", action->state.head), path))
        return error_system(errno, "cannot create %s", path);
    return action_offer_upload(action, "baseline", path);
}

static void drop_last(profile_parts *runs)
{
    profile_deinit(&runs->items[--runs->count]);
}

static struct error *load(struct action *action, struct subject *subject, const char *path)
{
    struct error *error = action_load(action, path, runs_add(&subject->base));
    if (error)
        drop_last(&subject->base);
    return error;
}

static const char *runs_remark(struct action *action, const struct subject *subject)
{
    return subject->base.count > 1 ? action_text(action, " (%zu runs)", subject->base.count) : "";
}

static struct error *load_base_runs(struct action *action, struct subject *subject)
{
    for (uint64_t number = 1; number <= action->state.base; number++)
        TRY(load(action, subject, action_recording_path(action, "base", number)));
    field_set_text(subject->entry, "note",
                   action_text(action, "Compared with base-run on the same runner%s.",
                               runs_remark(action, subject)));
    return subject->base.count ? NULL : error_new("base-run left no profile");
}

static struct error *load_files(struct action *action, struct subject *subject)
{
    AUTO_WORDS paths = {0};
    TRY(find_files(action->inputs.baseline, &paths));
    array_for_each (path, &paths)
        TRY(load(action, subject, *path));
    field_set_text(subject->entry, "note",
                   action_text(action, "Compared with %s%s.", path_base_name(paths.items[0]),
                               runs_remark(action, subject)));
    return NULL;
}

static struct error *load_artifact(struct action *action, struct subject *subject,
                                   const json_t *artifact)
{
    const char *path = action_recording_path(action, "base", subject->base.count + 1);
    AUTO_BUFFER contents = {0};
    TRY(artifact_download(&action->api, field_count(artifact, "id"), &contents));
    TRY(file_replace(path, contents.data, contents.size, NULL));
    if (!stream_recognise(contents.data, contents.size))
        return error_new("it is not a profile");
    TRY(load(action, subject, path));
    const struct profile *loaded = &subject->base.items[subject->base.count - 1];
    if (!loaded->facts[FACT_FINISHED].known || loaded->facts[FACT_FINISHED].value)
        return NULL;
    drop_last(&subject->base);
    return error_new("it is cut short");
}

static struct error *load_artifacts(struct action *action, struct subject *subject,
                                    const json_t *found)
{
    size_t most = action_job_count(action) > MOST_COMMENTING_JOBS ? 1 : MOST_BASELINES;
    const json_t *first_run = NULL;
    struct error *error = NULL;
    for (size_t i = 0; i < MIN(json_array_size(found), most); i++) {
        error_destroy(error);
        error = load_artifact(action, subject, json_array_get(found, i));
        if (error)
            continue;
        first_run = first_run ?: field(json_array_get(found, i), "workflow_run");
    }
    if (!first_run)
        return error_context(error, "the base branch's profile cannot be read");
    error_destroy(error);
    field_set_text(subject->entry, "note",
                   action_text(action, "Compared with %s at %.*s%s.",
                               field_text(first_run, "head_branch"), SHORT_COMMIT,
                               field_text(first_run, "head_sha"), runs_remark(action, subject)));
    return NULL;
}

/* GitHub merges a pull request into its base as that is now, which the event may lag behind. */
static char *base_of_merge(const struct action *action)
{
    bool is_own_merge = !strcmp(action->run.event_name, "pull_request") &&
                        !strcmp(action->state.commit, action->run.commit);
    return is_own_merge ? checkout_merged_into(action->run.commit) : NULL;
}

static struct error *load_from_base_branch(struct action *action, struct subject *subject)
{
    const struct pull pull =
        action->state.pulls.count ? action->state.pulls.items[0] : (struct pull){0, "", ""};
    AUTO_FREE char *name = baseline_name(&action->run, action->state.key);
    AUTO_FREE char *merged_into = base_of_merge(action);
    struct baseline_query query = {name, pull.base, merged_into ?: pull.base_commit,
                                   action->run.id};
    query.branch = *query.branch ? query.branch : action->run.default_branch;
    json_auto_t *found = json_array();
    struct error *error = baseline_find(&action->api, &query, found);
    if (error && (action->api.was_refused || action->api.status == 404))
        return error_remedy(error, "give the job the permission actions: read");
    TRY(error);
    if (json_array_size(found))
        return load_artifacts(action, subject, found);
    if (strcmp(query.branch, action->run.default_branch) != 0)
        return error_new("only the default branch leaves one, and the base is %s", query.branch);
    return error_new("the next run of this workflow on %s will leave one", query.branch);
}

struct error *action_load_baseline(struct action *action, struct subject *subject)
{
    if (action->inputs.base_run)
        return load_base_runs(action, subject);
    if (action->inputs.baseline)
        return load_files(action, subject);
    return load_from_base_branch(action, subject);
}
