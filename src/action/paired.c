#include "action/paired.h"

#include <errno.h>
#include <stdio.h>

#include "action/environment.h"
#include "action/harness_results.h"
#include "action/running.h"
#include "action/script.h"
#include "action/side_log.h"
#include "base/log.h"
#include "github/runner.h"
#include "pairing/pairing.h"

/* Owns what the options of the pairing point into. */
struct paired_runs {
    struct action *action;
    word_list commands[SIDES], environments[SIDES];
    struct side_log log;
};

static void paired_runs_deinit(struct paired_runs *runs)
{
    for (enum side side = BASE; side < SIDES; side++) {
        word_list_deinit(&runs->commands[side]);
        word_list_deinit(&runs->environments[side]);
    }
}

static struct error *load(void *context, const char *path, struct profile *profile)
{
    struct paired_runs *runs = context;
    return action_load(runs->action, path, profile);
}

/* Gives a recording the name by which later stages find it. One that was rescued lies on another
 * file system. */
static struct error *add_recording(struct action *action, const char *kind, uint64_t *count,
                                   const char *path)
{
    const char *name = action_recording_path(action, kind, *count + 1);
    unlink(name);
    if (link(path, name) && symlink(path, name))
        return error_system(errno, "cannot create %s", name);
    ++*count;
    return NULL;
}

static void keep_shown_run(void *context, const char *path, const struct record_result *result)
{
    struct paired_runs *runs = context;
    struct action *action = runs->action;
    action->state.head = 0;
    if (path)
        runner_warn_of(add_recording(action, "head", &action->state.head, path));
    runner_warn_of(action_save(action));
    if (result->status || result->signal)
        return;
    log_note("running the base, and then both in pairs");
    runner_warn_of(side_log_open(&runs->log));
}

static struct error *describe_sides(struct paired_runs *runs, const word_list *environment,
                                    struct pairing_options *options)
{
    struct action *action = runs->action;
    const struct action_inputs *inputs = &action->inputs;
    TRY(script_write(inputs->shell, inputs->run, action_path(action, "head"),
                     &runs->commands[HEAD]));
    TRY(script_write(inputs->shell, inputs->base_run ?: inputs->run, action_path(action, "base"),
                     &runs->commands[BASE]));
    environment_mute(environment, &runs->environments[HEAD]);
    if (action->state.base_checkout) {
        const struct base_place place = base_place_of(action);
        environment_move_to_base(action, &place, &runs->environments[HEAD],
                                 &runs->environments[BASE]);
        options->sides[BASE].directory = place.directory;
    } else {
        environment_mute(environment, &runs->environments[BASE]);
    }
    for (enum side side = BASE; side < SIDES; side++) {
        options->sides[side].command = runs->commands[side].items;
        options->sides[side].environment = runs->environments[side].items;
    }
    return running_options(action, &runs->commands[HEAD], &options->record);
}

static struct error *keep_evidence(struct action *action, const struct pairing_result *result)
{
    struct action_state *state = &action->state;
    if (result->not_compared) {
        state->not_compared = action_text(action, "%s", result->not_compared);
        return NULL;
    }
    array_for_each (path, &result->paths[BASE])
        TRY(add_recording(action, "base", &state->base, *path));
    array_for_each (path, &result->paths[HEAD])
        TRY(add_recording(action, "compared-head", &state->compared_head, *path));
    state->timings = timings_to_json(&result->timings);
    state->pairing_choice = action_text(action, "%s", result->choice);
    return NULL;
}

/* This is what later stages find if this process is killed. */
static void save_as_cancelled(struct action *action)
{
    AUTO_FREE char *path = pairing_shown_path(action->folder);
    action->state.outcome.cancelled = true;
    runner_warn_of(add_recording(action, "head", &action->state.head, path));
    runner_warn_of(action_save(action));
}

struct error *record_in_pairs(struct action *action, const word_list *environment)
{
    const struct action_inputs *inputs = &action->inputs;
    AUTO(paired_runs_deinit) struct paired_runs runs = {action};
    struct pairing_options options = {
        .shown_environment = environment->items,
        .shown_stdout_fd = STDOUT_FILENO,
        .compare = {inputs->reading.view,
                    inputs->workload,
                    {action->state.base_checkout ?: base_head_top(action), base_head_top(action)},
                    .in_action = true},
        .gate = inputs->gate,
        .pairing = inputs->pairing,
        .repeat = inputs->repeat,
        .budget = inputs->budget,
        .folder = action->folder,
        .results = inputs->results,
        .load = load,
        .on_shown_run = keep_shown_run,
        .context = &runs,
    };
    TRY(describe_sides(&runs, environment, &options));
    save_as_cancelled(action);

    AUTO(pairing_result_deinit) struct pairing_result result = {0};
    struct error *error = pairing_run(&options, &result);
    side_log_close(&runs.log, "The end of the base's output, and notes on the pairs");
    struct error *results_error = result.lacks_results ? TAKE(error) : NULL;
    (result.head.command_ran ? runner_warn_of : runner_error)(error);
    result.head.status = record_exit_status(&result.head, !result.head.command_ran);
    if (result.signal && !result.head.signal)
        running_note_cancellation(action, result.signal);
    else
        running_note_result(action, &result.head);
    action_lacks_results(action, results_error);
    runner_warn_of(keep_evidence(action, &result));
    runner_warn_of(action_save(action));
    return NULL;
}
