/* The stage that builds and runs the command. It ends with the command's status, and sets no
 * outputs, so those of its step are the command's own. */
#include "action/action.h"
#include "action/build.h"
#include "action/environment.h"
#include "action/files.h"
#include "action/folder.h"
#include "action/harness_results.h"
#include "action/paired.h"
#include "action/turns.h"
#include "debuginfod/names.h"
#include "files/output.h"

/* Stands in for a recording. The filters are tried now, while a failure can still fail the step. */
static struct error *import_profiles(struct action *action)
{
    const struct input_options *reading = &action->inputs.reading;
    struct input_options unfiltered = *reading;
    unfiltered.filter = (struct filter_options){0};
    unfiltered.debuginfod = action->inputs.debuginfod;
    unfiltered.interpreter_frames = true;
    AUTO_WORDS paths = {0};
    AUTO_PROFILE profile = {0};
    AUTO_CALL_TREE tree = {0};
    TRY(find_files(action->inputs.input, &paths));
    TRY(input_load_all(&unfiltered, &(string_list){(const char **)paths.items, paths.count},
                       &profile));
    TRY(output_write(action_recording_path(action, "head", 1), &profile, &reading->view,
                     &action->inputs.picture));
    action_lacks_results(action,
                         action_add_results(action, 0, action_recording_path(action, "head", 1)));
    TRY(profile_filter(&profile, &reading->filter));
    TRY(call_tree_init(&tree, &profile, &reading->view));
    action->state.head = 1;
    return action_save(action);
}

static struct error *record(struct action *action)
{
    folder_lock_for_recording(action);
    AUTO_WORDS environment = {0};
    environment_read(action, &environment);
    if (action->inputs.input)
        return error_context(import_profiles(action), "input 'input'");
    if (action->inputs.build)
        TRY(build_both(action, &environment));
    if (action->state.is_unbuilt)
        return NULL;
    if (!action_inputs_pair(&action->inputs))
        return record_in_turns(action, &environment, action->inputs.base_run,
                               action->inputs.repeat ?: 1);
    if (action->inputs.build && !action->state.base_checkout && !action->state.not_compared)
        action->state.not_compared = "The base could not be checked out.";
    return action->state.not_compared ? record_in_turns(action, &environment, NULL, 1)
                                      : record_in_pairs(action, &environment);
}

static void download_names(struct action *action, const char *side, uint64_t count)
{
    for (uint64_t number = 1; number <= count; number++)
        debuginfod_name_recording(action_recording_path(action, side, number),
                                  action->inputs.reading.symbol_directory,
                                  action->inputs.record.max_size);
}

struct error *action_record(struct action *action)
{
    TRY(record(action));
    const struct action_state *state = &action->state;
    if (action->inputs.debuginfod && !action->inputs.input && !state->outcome.cancelled) {
        download_names(action, "head", state->head);
        download_names(action, "base", state->base);
        download_names(action, "compared-head", state->compared_head);
    }
    return NULL;
}
