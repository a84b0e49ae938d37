#include "github/run.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"
#include "github/runner.h"

/* From "octo/widget/.github/workflows/ci.yml@refs/heads/main". Unlike a title, it is unique. */
static char *workflow_name(const char *reference, const char *title)
{
    AUTO_FREE char *path = xstrndup(reference, strcspn(reference, "@"));
    char *suffix = strrchr(path_base_name(path), '.');
    if (!suffix)
        return xstrdup(title);
    *suffix = '\0';
    return xstrdup(path_base_name(path));
}

static void describe_own_run(struct run *run)
{
    const char *reference = runner_variable("GITHUB_REF");
    run->workflow =
        workflow_name(runner_variable("GITHUB_WORKFLOW_REF"), runner_variable("GITHUB_WORKFLOW"));
    run->id = run->own_id;
    run->attempt = runner_count("GITHUB_RUN_ATTEMPT");
    run->commit = runner_variable("GITHUB_SHA");
    run->branch =
        text_starts_with(reference, "refs/heads/") ? reference + strlen("refs/heads/") : "";
    const char *source = json_field_text(run->event, "pull_request.head.repo.full_name");
    run->is_from_fork = *source && strcasecmp(source, run->repository) != 0;
}

static void describe_trigger(struct run *run, const json_t *trigger)
{
    run->workflow =
        workflow_name(json_field_text(trigger, "path"), json_field_text(trigger, "name"));
    run->id = json_field_count(trigger, "id");
    run->attempt = json_field_count(trigger, "run_attempt");
    run->commit = json_field_text(trigger, "head_sha");
    run->branch = json_field_text(trigger, "head_branch");
    run->is_other_run = true;
}

struct error *run_init(struct run *run, bool follow_trigger)
{
    const char *event_path = runner_variable("GITHUB_EVENT_PATH");
    if (*event_path)
        TRY(read_json(event_path, &run->event));
    run->event_name = runner_variable("GITHUB_EVENT_NAME");
    run->server_url = getenv("GITHUB_SERVER_URL") ?: "https://github.com";
    run->repository = runner_variable("GITHUB_REPOSITORY");
    run->default_branch = json_field_text(run->event, "repository.default_branch");
    run->own_id = runner_count("GITHUB_RUN_ID");
    if (follow_trigger && !strcmp(run->event_name, "workflow_run"))
        describe_trigger(run, json_field(run->event, "workflow_run"));
    else
        describe_own_run(run);
    /* A schedule's payload does not name the default branch, but it runs on no other. */
    if (!strcmp(run->event_name, "schedule"))
        run->default_branch = run->branch;
    return NULL;
}

void run_deinit(struct run *run)
{
    json_decref(run->event);
    free(run->workflow);
}

bool run_is_on_default_branch(const struct run *run)
{
    /* Other events, such as pull_request_target, name the default branch but are about a pull
     * request. */
    bool is_own_code = !strcmp(run->event_name, "push") || !strcmp(run->event_name, "schedule") ||
                       !strcmp(run->event_name, "workflow_dispatch");
    return is_own_code && *run->branch && !strcmp(run->branch, run->default_branch);
}

const char *run_queue_branch(const struct run *run)
{
    const char *reference = json_field_text(run->event, "merge_group.base_ref");
    return reference + (text_starts_with(reference, "refs/heads/") ? strlen("refs/heads/") : 0);
}

char *run_artifact_url(const struct run *run, uint64_t run_id, uint64_t artifact)
{
    if (!artifact)
        return NULL;
    return xasprintf("%s/%s/actions/runs/%" PRIu64 "/artifacts/%" PRIu64, run->server_url,
                     run->repository, run_id, artifact);
}
