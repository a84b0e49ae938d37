#include "action/build.h"

#include "action/environment.h"
#include "action/running.h"
#include "action/script.h"
#include "action/side_log.h"
#include "base/log.h"

static struct record_result run_build(const word_list *command, const word_list *environment,
                                      const char *directory)
{
    struct record_options options = record_default_options();
    options.command = command->items;
    options.environment = environment->items;
    options.directory = directory;
    options.only_measure = true;
    struct record_result result;
    log_error(record_run(&options, &result));
    result.status = record_exit_status(&result, !result.command_ran);
    return result;
}

static struct error *build_base(struct action *action, const word_list *command,
                                const word_list *environment, struct record_result *result)
{
    const struct base_place place = base_place_of(action);
    AUTO_WORDS muted = {0};
    AUTO_WORDS moved = {0};
    environment_mute(environment, &muted);
    environment_move_to_base(action, &place, &muted, &moved);
    log_note("building the base in %s", place.directory);
    struct side_log log;
    TRY(side_log_open(&log));
    *result = run_build(command, &moved, place.directory);
    side_log_close(&log, result->status ? "The end of the base's build" : NULL);
    if (result->status)
        action->state.not_compared = action_text(
            action, "The base did not build (status %d), so there is nothing to compare with.",
            result->status);
    return NULL;
}

struct error *build_both(struct action *action, const word_list *environment)
{
    AUTO_WORDS command = {0};
    TRY(script_write(action->inputs.shell, action->inputs.build, action_path(action, "build"),
                     &command));
    struct record_result result = {0};
    if (action->state.base_checkout)
        TRY(build_base(action, &command, environment, &result));
    if (!result.signal) {
        log_note("building the checkout");
        result = run_build(&command, environment, NULL);
    }
    if (!result.status && !result.signal)
        return NULL;
    action->state.is_unbuilt = true;
    if (result.signal)
        running_note_cancellation(action, result.signal);
    else
        running_note_result(action, &result);
    TRY(action_save(action));
    return result.signal ? NULL : error_new("input 'build' failed with status %d", result.status);
}
