/* The stage that runs the command. It ends with the command's status, and sets no outputs, so those
 * of its step are the command's own. */
#include "action/action.h"
#include "action/build.h"
#include "action/environment.h"
#include "action/files.h"
#include "action/script.h"
#include "base/units.h"
#include "cli/output.h"
#include "cli/record_options.h"
#include "github/runner.h"

enum { SIGNAL_STATUS = 128 };

/* One of the two versions that are run in turns. */
struct version {
    const char *name;     /* "head" or "base" */
    uint64_t *recordings; /* in the state */
    word_list command;
};

static void side_deinit(struct version *side)
{
    word_list_deinit(&side->command);
}

static struct error *write_script(struct action *action, const char *script, struct version *side)
{
    return script ? script_write(action->inputs.shell, script, action_path(action, side->name),
                                 &side->command)
                  : NULL;
}

static struct record_options options_for(const struct action *action, const struct version *side)
{
    const struct action_inputs *inputs = &action->inputs;
    struct record_options options = inputs->record;
    options.command = side->command.items;
    options.name = action->state.name;
    options.symbol_directory = inputs->reading.symbol_directory;
    options.keep_command_lines = inputs->reading.view.split == SPLIT_BY_COMMAND;
    options.run_unsampled = true;
    return options;
}

static struct record_result record_once(struct action *action, struct version *side,
                                        const word_list *environment)
{
    struct record_options options = options_for(action, side);
    options.environment = environment->items;
    options.profile_path = action_recording_path(action, side->name, ++*side->recordings);
    /* This is what later stages find if this process is killed. */
    action->state.outcome.cancelled = true;
    runner_warn_of(action_save(action));

    struct record_result result;
    struct error *error = record_run(&options, &result);
    (result.command_ran ? runner_warn_of : runner_error)(error);
    result.status = record_exit_status(&result, !result.command_ran);
    if (*result.rescued_path && symlink(result.rescued_path, options.profile_path))
        runner_warning("the profile is in %s instead", result.rescued_path);
    action->state.outcome.cancelled = result.signal;
    *side->recordings -= !result.profile_written;
    return result;
}

static void note_result(struct action *action, const struct record_result *result)
{
    action->exit_status = result->status;
    action->state.outcome.status = (struct fact){.known = true, .value = (uint64_t)result->status};
    action->state.outcome.timed_out = result->timed_out;
    if (result->timed_out)
        runner_error(error_new("the command was stopped after its 'timeout' of %s",
                               format_duration(action->inputs.record.timeout).text));
}

/* Returns whether to go on. A base that fails is dropped: it is not what is being tested. */
static bool record_base(struct action *action, struct version *base, const word_list *environment)
{
    if (!base->command.count)
        return true;
    struct record_result result = record_once(action, base, environment);
    if (result.signal) {
        note_result(action, &(struct record_result){.status = SIGNAL_STATUS + result.signal});
        return false;
    }
    if (result.status) {
        runner_warning(
            "input 'base-run' failed with status %d, so there is nothing to compare with",
            result.status);
        *base->recordings = 0;
        side_deinit(base);
        base->command = (word_list){0};
    }
    return true;
}

static bool record_head(struct action *action, struct version *head, const word_list *environment)
{
    struct record_result result = record_once(action, head, environment);
    note_result(action, &result);
    return !result.status && !result.signal;
}

static struct error *record_in_turns(struct action *action, const word_list *environment)
{
    AUTO(side_deinit) struct version head = {"head", &action->state.head};
    AUTO(side_deinit) struct version base = {"base", &action->state.base};
    TRY(write_script(action, action->inputs.run, &head));
    TRY(write_script(action, action->inputs.base_run, &base));
    const struct record_options options = options_for(action, &head);
    TRY(error_context(record_options_check(&options),
                      "inputs 'pid', 'all-cpus', 'off-cpu', 'jit' and 'args'"));
    AUTO_WORDS muted = {0};
    environment_mute(environment, &muted);

    /* The order alternates, so that a drift in the machine's speed weighs on both alike. */
    bool goes_on = true;
    for (uint64_t left = action->inputs.repeat ?: 1; left && goes_on; left--) {
        if (left % 2)
            goes_on = record_base(action, &base, &muted) &&
                      record_head(action, &head, left == 1 ? environment : &muted);
        else
            goes_on = record_head(action, &head, &muted) && record_base(action, &base, &muted);
    }
    runner_warn_of(action_save(action));
    return NULL;
}

/* Stands in for a recording. The filters are tried now, while a failure can still fail the step. */
static struct error *import_profiles(struct action *action)
{
    const struct input_options *reading = &action->inputs.reading;
    struct input_options unfiltered = *reading;
    unfiltered.filter = (struct filter_options){0};
    AUTO_WORDS paths = {0};
    AUTO_PROFILE profile = {0};
    AUTO_CALL_TREE tree = {0};
    TRY(find_files(action->inputs.input, &paths));
    TRY(input_load_all(&unfiltered, &(string_list){(const char **)paths.items, paths.count},
                       &profile));
    TRY(output_write(action_recording_path(action, "head", 1), &profile, &reading->view,
                     &action->inputs.picture));
    TRY(profile_filter(&profile, &reading->filter));
    TRY(call_tree_init(&tree, &profile, &reading->view));
    action->state.head = 1;
    return action_save(action);
}

static struct error *end_unbuilt(struct action *action, const struct record_result *built)
{
    action->state.is_unbuilt = true;
    action->state.outcome.cancelled = built->signal;
    note_result(action, &(struct record_result){
                            .status = built->status ?: SIGNAL_STATUS + built->signal});
    TRY(action_save(action));
    return built->signal ? NULL : error_new("input 'build' failed with status %d", built->status);
}

struct error *action_record(struct action *action)
{
    AUTO_WORDS environment = {0};
    environment_read(action, &environment);
    if (action->inputs.input)
        return error_context(import_profiles(action), "input 'input'");
    if (action->inputs.build) {
        struct record_result built;
        TRY(build_both(action, &environment, &built));
        if (built.status || built.signal)
            return end_unbuilt(action, &built);
    }
    return record_in_turns(action, &environment);
}
