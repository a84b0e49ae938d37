#include "action/harness_results.h"

#include "github/runner.h"
#include "results/stored.h"

struct error *action_add_results(const struct action *action, uint64_t moment,
                                 const char *recording)
{
    const struct action_inputs *inputs = &action->inputs;
    if (!inputs->results)
        return NULL;
    return results_add_to_recording(inputs->results, moment, recording, inputs->record.max_size);
}

void action_lacks_results(struct action *action, struct error *error)
{
    if (!error)
        return;
    error = error_context(error, "input 'results'");
    if (!action->inputs.gate.is_on) {
        runner_warn_of(error);
        return;
    }
    runner_error(error);
    action->exit_status = action->exit_status ?: EXIT_FAILURE;
}
