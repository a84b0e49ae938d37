#include "action/turns.h"

#include "action/environment.h"
#include "action/harness_results.h"
#include "action/running.h"
#include "action/script.h"
#include "github/runner.h"
#include "results/results.h"

/* One of the two versions that are run in turns. */
struct version {
    const char *name;     /* "head" or "base" */
    uint64_t *recordings; /* in the state */
    word_list command;
    struct record_options options;
    struct error *results_error; /* of the first run that left no results */
};

static void version_deinit(struct version *version)
{
    word_list_deinit(&version->command);
    error_destroy(TAKE(version->results_error));
}

static struct error *prepare_version(struct action *action, const char *script,
                                     struct version *version)
{
    if (script)
        TRY(script_write(action->inputs.shell, script, action_path(action, version->name),
                         &version->command));
    return running_options(action, &version->command, &version->options);
}

static struct record_result record_once(struct action *action, struct version *version,
                                        const word_list *environment)
{
    struct record_options options = version->options;
    options.environment = environment->items;
    options.profile_path = action_recording_path(action, version->name, ++*version->recordings);
    /* This is what later stages find if this process is killed. */
    action->state.outcome.cancelled = true;
    runner_warn_of(action_save(action));

    uint64_t start = action->inputs.results ? results_moment() : 0;
    struct record_result result;
    struct error *error = record_run(&options, &result);
    (result.command_ran ? runner_warn_of : runner_error)(error);
    result.status = record_exit_status(&result, !result.command_ran);
    if (*result.rescued_path && symlink(result.rescued_path, options.profile_path))
        runner_warning("the profile is in %s instead", result.rescued_path);
    if (result.profile_written && !result.status && !result.signal && !version->results_error)
        version->results_error = action_add_results(action, start, options.profile_path);
    action->state.outcome.cancelled = result.signal;
    *version->recordings -= !result.profile_written;
    return result;
}

/* Returns whether to go on. A base that fails is dropped: it is not what is being tested. */
static bool record_base(struct action *action, struct version *base, const word_list *environment)
{
    if (!base->command.count)
        return true;
    struct record_result result = record_once(action, base, environment);
    if (result.signal) {
        running_note_cancellation(action, result.signal);
        return false;
    }
    if (result.status) {
        runner_warning(
            "input 'base-run' failed with status %d, so there is nothing to compare with",
            result.status);
        *base->recordings = 0;
        version_deinit(base);
        base->command = (word_list){0};
    }
    return true;
}

static bool record_head(struct action *action, struct version *head, const word_list *environment)
{
    struct record_result result = record_once(action, head, environment);
    running_note_result(action, &result);
    return !result.status && !result.signal;
}

struct error *record_in_turns(struct action *action, const word_list *environment,
                              const char *base_run, uint64_t turns)
{
    AUTO(version_deinit) struct version head = {"head", &action->state.head};
    AUTO(version_deinit) struct version base = {"base", &action->state.base};
    TRY(prepare_version(action, action->inputs.run, &head));
    if (base_run)
        TRY(prepare_version(action, base_run, &base));
    AUTO_WORDS muted = {0};
    environment_mute(environment, &muted);

    /* The order alternates, so that a drift in the machine's speed weighs on both alike. */
    bool goes_on = true;
    for (uint64_t left = turns; left && goes_on; left--) {
        if (left % 2)
            goes_on = record_base(action, &base, &muted) &&
                      record_head(action, &head, left == 1 ? environment : &muted);
        else
            goes_on = record_head(action, &head, &muted) && record_base(action, &base, &muted);
    }
    runner_warn_of(error_context(TAKE(base.results_error), "input 'results', for the base"));
    action_lacks_results(action, TAKE(head.results_error));
    runner_warn_of(action_save(action));
    return NULL;
}
