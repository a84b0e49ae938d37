#include "action/base.h"

#include <sys/stat.h>

#include "base/text.h"
#include "github/runner.h"
#include "pairing/base_checkout.h"

/* Without links, or null unless it is a folder. */
static const char *real_folder(struct action *action, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    struct stat status;
    bool is_folder = real && !stat(real, &status) && S_ISDIR(status.st_mode);
    return is_folder ? action_text(action, "%s", real) : NULL;
}

/* What follows `folder` in `path`, such as "" or "/src". Null if it lies elsewhere. */
static const char *path_below(const char *folder, const char *path)
{
    if (!folder || !path || !text_starts_with(path, folder))
        return NULL;
    const char *rest = path + strlen(folder);
    return !*rest || *rest == '/' ? rest : NULL;
}

static const char *real_workspace(struct action *action)
{
    return real_folder(action, runner_variable("GITHUB_WORKSPACE"));
}

const char *base_head_top(struct action *action)
{
    AUTO_FREE char *top = git_top_folder();
    if (top)
        return action_text(action, "%s", top);
    const char *current = real_folder(action, ".") ?: ".";
    return path_below(real_workspace(action), current) ? real_workspace(action) : current;
}

static const char *working_directory_in_top(struct action *action)
{
    return path_below(base_head_top(action), real_folder(action, ".")) ?: "";
}

const char *base_top_in_workspace(struct action *action)
{
    return path_below(real_workspace(action), base_head_top(action)) ?: "";
}

static const char *without_ending(struct action *action, const char *path, const char *ending)
{
    return action_text(action, "%.*s", (int)(strlen(path) - strlen(ending)), path);
}

struct error *base_take_directory(struct action *action)
{
    const char *given = action->inputs.base_directory;
    const char *top = real_folder(action, given);
    /* actions/checkout takes its `path` from the workspace. */
    if (!top && *given != '/')
        top = real_folder(action,
                          action_text(action, "%s/%s", runner_variable("GITHUB_WORKSPACE"), given));
    if (!top)
        return error_usage("input 'base-directory': '%s' is not a folder; check the base out there "
                           "in an earlier step",
                           given);
    /* It may name the base's `working-directory` instead of its top. */
    const char *below = working_directory_in_top(action);
    if (text_ends_with(top, below) && !real_folder(action, action_text(action, "%s%s", top, below)))
        top = without_ending(action, top, below);
    if (!strcmp(top, base_head_top(action)))
        return error_usage("input 'base-directory': '%s' is the checkout under test; give a second "
                           "one, of the base",
                           given);
    action->state.base_checkout = top;
    action->state.base_label = action_text(action, "the checkout in %s, on this runner", given);
    return NULL;
}

struct base_place base_place_of(struct action *action)
{
    const char *top = action->state.base_checkout;
    const char *in_workspace = base_top_in_workspace(action);
    return (struct base_place){
        .head_top = base_head_top(action),
        .top = top,
        .directory = action_text(action, "%s%s", top, working_directory_in_top(action)),
        .workspace = text_ends_with(top, in_workspace) ? without_ending(action, top, in_workspace)
                                                       : runner_variable("GITHUB_WORKSPACE"),
    };
}
