#include "action/baseline.h"

#include <zlib.h>

#include "action/files.h"
#include "base/file.h"
#include "files/output.h"
#include "github/artifacts.h"
#include "github/baseline.h"
#include "github/checkout.h"
#include "github/comment.h"
#include "stream/reader.h"

enum { MOST_BASELINES = 5 };

bool action_leaves_baseline(const struct action *action)
{
    return action->inputs.compare && action->inputs.upload &&
           run_is_on_default_branch(&action->run) &&
           !strcmp(action->state.commit, action->run.commit);
}

/* Of the inputs that say what is profiled. It is stored, so it must stay as it is. It is short, so
 * that it gives away next to nothing of a secret in the script. */
static uint64_t hash_inputs(const struct action *action)
{
    static const char *const names[] = {"run", "input", "working-directory", "shell", "merge"};
    unsigned long hash = 0;
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        AUTO_FREE char *value = trim_blanks(json_field_text(action->state.inputs, names[i]));
        hash = crc32_z(hash, (const Bytef *)value, strlen(value) + 1);
    }
    return hash & UINT16_MAX;
}

bool baseline_has_other_inputs(const struct action *action, const struct profile *baseline)
{
    const struct fact hash = baseline->facts[FACT_INPUTS_HASH];
    return hash.known && hash.value != hash_inputs(action);
}

/* Unfiltered, so that a pull request may change the filters. */
struct error *action_offer_baseline(struct action *action)
{
    AUTO_FREE char *name = baseline_name(&action->run, action->state.baseline_key);
    const char *path = action_path(action, name);
    struct input_options unfiltered = action->inputs.reading;
    unfiltered.filter = (struct filter_options){0};
    unfiltered.view.split = SPLIT_NONE;
    unfiltered.interpreter_frames = true;
    AUTO_PROFILE profile = {0};
    TRY(input_load(&unfiltered, action_recording_path(action, "head", action->state.head),
                   &profile));
    profile.facts[FACT_INPUTS_HASH] = (struct fact){true, hash_inputs(action)};
    TRY(output_write(path, &profile, &unfiltered.view, &action->inputs.picture));
    return action_offer_upload(action, "baseline", path);
}

static void drop_last(profile_parts *runs)
{
    profile_deinit(&runs->items[--runs->count]);
}

static struct error *load(struct action *action, const char *path, profile_parts *runs)
{
    struct error *error = action_load(action, path, runs_add(runs));
    if (error)
        drop_last(runs);
    return error;
}

bool action_runs_base(const struct action *action)
{
    return action->inputs.base_run || action_inputs_pair(&action->inputs);
}

static struct error *load_own_runs(struct action *action, struct assessment *assessment)
{
    const struct action_state *state = &action->state;
    for (uint64_t number = 1; number <= state->base; number++)
        TRY(load(action, action_recording_path(action, "base", number), &assessment->base));
    for (uint64_t number = 1; number <= state->compared_head; number++)
        TRY(load(action, action_recording_path(action, "compared-head", number),
                 &assessment->compared_head));
    if (state->timings)
        TRY(timings_from_json(state->timings, &assessment->timings));
    return assessment->base.count ? NULL : error_new("the base left no profile");
}

static struct error *load_files(struct action *action, profile_parts *base, const char **label)
{
    AUTO_WORDS paths = {0};
    TRY(find_files(action->inputs.baseline, &paths));
    array_for_each (path, &paths)
        TRY(load(action, *path, base));
    *label = action_text(action, "%s", path_base_name(paths.items[0]));
    return NULL;
}

static struct error *load_artifact(struct action *action, const json_t *artifact,
                                   profile_parts *base)
{
    const char *path = action_recording_path(action, "base", base->count + 1);
    AUTO_BUFFER contents = {0};
    TRY(artifact_download(&action->api, json_field_count(artifact, "id"), &contents));
    TRY(file_replace(path, contents.data, contents.size, NULL));
    if (!stream_recognise(contents.data, contents.size))
        return error_new("it is not a profile");
    TRY(load(action, path, base));
    const struct profile *loaded = &base->items[base->count - 1];
    if (!loaded->facts[FACT_FINISHED].known || loaded->facts[FACT_FINISHED].value)
        return NULL;
    drop_last(base);
    return error_new("it is cut short");
}

/* Each costs a request, so they get those that the job's other work leaves. */
static size_t most_baselines(const struct action *action)
{
    enum { REQUESTS_OF_JOB = 10, FOR_LIST_AND_DIFF = 2, FOR_COMMENT = 4 };
    if (action_job_count(action) > MOST_COMMENTING_JOBS)
        return 1;
    size_t others = FOR_LIST_AND_DIFF + !json_field(action->run.event, "pull_request") +
                    (action->inputs.comment && action_first_pull(action) ? FOR_COMMENT : 0) +
                    (action->inputs.accept_label != NULL);
    return MIN(REQUESTS_OF_JOB - others, MOST_BASELINES);
}

/* The older ones only show how runs vary, so they must not cost the comparison. */
static bool measures_the_same(const struct profile *newest, const struct profile *older)
{
    bool is_same = newest->metrics.count == older->metrics.count;
    for (size_t i = 0; is_same && i < newest->metrics.count; i++)
        is_same = !strcmp(profile_text(newest, newest->metrics.items[i].name),
                          profile_text(older, older->metrics.items[i].name));
    return is_same;
}

static struct error *load_artifacts(struct action *action, const json_t *found, profile_parts *base,
                                    const char **label)
{
    const json_t *first_run = NULL;
    struct error *error = NULL;
    for (size_t i = 0; i < MIN(json_array_size(found), most_baselines(action)); i++) {
        error_destroy(error);
        error = load_artifact(action, json_array_get(found, i), base);
        if (error)
            continue;
        first_run = first_run ?: json_field(json_array_get(found, i), "workflow_run");
        if (!measures_the_same(base->items, &base->items[base->count - 1])) {
            drop_last(base);
            break;
        }
    }
    if (!first_run)
        return error_context(error, "the base branch's profile cannot be read");
    error_destroy(error);
    *label = action_text(action, "%s at %.*s", json_field_text(first_run, "head_branch"),
                         SHORT_COMMIT, json_field_text(first_run, "head_sha"));
    return NULL;
}

/* GitHub merges a pull request into its base as that is now, which the event may lag behind. */
static char *base_of_merge(const struct action *action)
{
    bool is_own_merge = !strcmp(action->run.event_name, "pull_request") &&
                        !strcmp(action->state.commit, action->run.commit);
    return is_own_merge ? checkout_merged_into(action->run.commit) : NULL;
}

static struct error *load_from_base_branch(struct action *action, profile_parts *base,
                                           const char **label)
{
    const struct pull queued = {0, run_queue_branch(&action->run),
                                json_field_text(action->run.event, "merge_group.base_sha")};
    const struct pull pull = action->state.pulls.count ? action->state.pulls.items[0] : queued;
    AUTO_FREE char *name = baseline_name(&action->run, action->state.baseline_key);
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
        return load_artifacts(action, found, base, label);
    if (strcmp(query.branch, action->run.default_branch) != 0)
        return error_new("only the default branch leaves one, and the base is %s", query.branch);
    return error_new("the next run of this workflow on %s will leave one", query.branch);
}

struct error *action_load_base(struct action *action, struct assessment *assessment,
                               const char **label)
{
    if (action_runs_base(action)) {
        *label = action->state.base_label ?: "base-run on the same runner";
        return load_own_runs(action, assessment);
    }
    if (action->inputs.baseline)
        return load_files(action, &assessment->base, label);
    assessment->has_older_baselines = true;
    return load_from_base_branch(action, &assessment->base, label);
}
