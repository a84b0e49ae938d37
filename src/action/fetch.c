/* The stage that checks the base commit out for `build`. It has the token, so it runs nothing of
 * the user's. Where there is no base, it leaves the reason for the comparison to give. */
#include <errno.h>

#include "action/base.h"
#include "action/folder.h"
#include "base/file.h"
#include "base/git.h"
#include "base/text.h"
#include "github/checkout.h"
#include "github/runner.h"
#include "pairing/base_checkout.h"

/* Git asks this only when the server wants a password. `echo` is built into the shell, so the token
 * is in no process's arguments. */
#define CREDENTIAL_HELPER                                                       \
    "!answer() { if [ \"$1\" = get ]; then echo username=x-access-token; echo " \
    "\"password=$" TOKEN_VARIABLE "\"; fi; }; answer"

struct base_commit {
    const char *id, *branch;
};

/* GitHub merges a pull request into its base as that is now, which the event may lag behind. The
 * pull request's own last commit may be a merge too, of another kind. */
static const char *base_of_pull(struct action *action, const json_t *pull)
{
    const char *commit = action->state.commit;
    bool may_be_its_merge = !strcmp(commit, action->run.commit) ||
                            strcmp(commit, json_field_text(pull, "head.sha")) != 0;
    AUTO_FREE char *parent = may_be_its_merge ? checkout_merged_into(commit) : NULL;
    return action_text(action, "%s", parent ?: json_field_text(pull, "base.sha"));
}

static struct base_commit find_base(struct action *action)
{
    const json_t *event = action->run.event;
    const json_t *pull = json_field(event, "pull_request");
    if (pull)
        return (struct base_commit){base_of_pull(action, pull), json_field_text(pull, "base.ref")};
    if (json_field(event, "merge_group"))
        return (struct base_commit){json_field_text(event, "merge_group.base_sha"),
                                    run_queue_branch(&action->run)};
    return (struct base_commit){json_field_text(event, "before"), action->run.branch};
}

/* As actions/checkout does, a submodule's SSH address on this server is reached through HTTPS,
 * unless the workflow gave a key. */
static void add_ssh_detour(const char *server, word_list *settings)
{
    AUTO_FREE char *origin = git_line(".", GIT_WORDS("config", "remote.origin.url"));
    const char *host = strstr(server, "://");
    if (!host || !origin || !text_starts_with(origin, "http"))
        return;
    host += strlen("://");
    word_list_add(settings,
                  xasprintf("url.%s/.insteadOf=git@%.*s:", server, (int)strcspn(host, ":/"), host));
}

static void add_download_settings(const struct action *action, word_list *settings)
{
    const char *server = action->run.server_url;
    if (*runner_variable(TOKEN_VARIABLE)) {
        /* The empty one drops the machine's own helpers, which would be told to store the token. */
        word_list_add(settings, xasprintf("credential.%s.helper=", server));
        word_list_add(settings, xasprintf("credential.%s.helper=%s", server, CREDENTIAL_HELPER));
    }
    add_ssh_detour(server, settings);
    word_list_add(settings, xstrdup("http.lowSpeedLimit=1"));
    word_list_add(settings, xstrdup("http.lowSpeedTime=120"));
    setenv("GIT_TERMINAL_PROMPT", "0", true);
}

/* Not in the action's folder, whose name may hold what a build tool trips over, such as "#". The
 * checkout keeps its name and its place in the workspace, which builds may rely on. */
static struct error *check_out(struct action *action, const char *commit)
{
    char *parent = action_text(action, "%s/flame.base.XXXXXX", folder_parent());
    AUTO_FREE char *real = mkdtemp(parent) ? realpath(parent, NULL) : NULL;
    if (!real)
        return error_system(errno, "cannot create %s", parent);
    action->state.base_folder = parent;
    const char *below = base_top_in_workspace(action);
    const char *workspace = *below ? runner_variable("GITHUB_WORKSPACE") : base_head_top(action);
    const char *top = action_text(action, "%s/%s%s", real, path_base_name(workspace), below);
    AUTO_WORDS settings = {0};
    add_download_settings(action, &settings);
    AUTO_FREE char *directory = NULL;
    TRY(base_checkout_fetch(commit, (const char *const *)settings.items, top, &directory));
    action->state.base_checkout = top;
    return NULL;
}

static const char *fetch_base(struct action *action)
{
    const struct base_commit base = find_base(action);
    if (!*base.id)
        return action_text(action, "A %s event has no base commit to build.",
                           action->run.event_name);
    if (!base.id[strspn(base.id, "0")])
        return "This push is the first of its branch or tag, so it has no base commit to build.";
    const char *name = action_text(action, "%s at %.*s", *base.branch ? base.branch : "the base",
                                   SHORT_COMMIT, base.id);
    struct error *error = check_out(action, base.id);
    if (!error) {
        action->state.base_label = action_text(action, "%s, built on this runner", name);
        return NULL;
    }
    const char *reason =
        action_text(action, "The base, %s, could not be checked out%s (%s).", name,
                    json_field_flag(action->run.event, "forced") ? " after this force push" : "",
                    error->message);
    error_destroy(error);
    return reason;
}

struct error *action_fetch(struct action *action)
{
    action->state.not_compared = fetch_base(action);
    return action_save(action);
}
