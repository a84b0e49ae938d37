#include "action/running.h"

#include <signal.h>

#include "base/units.h"
#include "github/runner.h"
#include "options/record_options.h"

struct error *running_options(const struct action *action, const word_list *command,
                              struct record_options *options)
{
    const struct action_inputs *inputs = &action->inputs;
    *options = inputs->record;
    options->command = command->items;
    options->name = action->state.name;
    options->symbol_directory = inputs->reading.symbol_directory;
    options->keep_command_lines = inputs->reading.view.split == SPLIT_BY_COMMAND;
    options->run_unsampled = true;
    return error_context(
        record_options_check(options),
        "inputs 'pid', 'all-cpus', 'off-cpu', 'jit', 'memory', 'python' and 'args'");
}

void running_note_result(struct action *action, const struct record_result *result)
{
    action->exit_status = result->status;
    action->state.outcome = (struct outcome){
        .status = {.known = true, .value = (uint64_t)result->status},
        .timed_out = result->timed_out,
        .cancelled = result->signal,
    };
    if (result->status == STATUS_SIGNAL_BASE + SIGPIPE && !strcasecmp(action->inputs.shell, "bash"))
        runner_notice("status 141 means that a command wrote to a closed pipe, as in `yes | head`. "
                      "The action runs bash with pipefail; to run it like a plain `run:` step, set "
                      "`shell: bash -e {0}`");
    if (result->timed_out)
        runner_error(error_new("the command was stopped after its 'timeout' of %s",
                               format_duration(action->inputs.record.timeout).text));
}

void running_note_cancellation(struct action *action, int signal)
{
    running_note_result(
        action, &(struct record_result){.status = STATUS_SIGNAL_BASE + signal, .signal = signal});
}
