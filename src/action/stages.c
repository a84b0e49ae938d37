/* `flame action STAGE`: runs one step of action.yml or report/action.yml. */
#include "action/action.h"
#include "cli/command.h"
#include "github/runner.h"

struct stage {
    const char *name;
    struct error *(*run)(struct action *action);
    bool is_first; /* it makes the folder and the state */
    bool can_fail; /* its trouble is the user's to mend; that of the others is a warning */
};

static const struct stage stages[] = {
    {"prepare", action_prepare, .is_first = true, .can_fail = true},
    {"fetch", action_fetch},
    {"record", action_record, .can_fail = true},
    {"prepare-report", action_prepare_report, .is_first = true, .can_fail = true},
    {"gather", action_gather},
    {"draw", action_draw},
    {"rename", action_rename},
    {"assess", action_assess},
    {"publish", action_publish},
    {"gate", action_gate, .can_fail = true},
};

static int run_stage(const struct stage *stage)
{
    AUTO(action_deinit) struct action action = {0};
    struct error *error = stage->is_first ? NULL : action_restore(&action);
    if (!error)
        error = stage->run(&action);
    if (!error)
        return action.exit_status;
    int status = action.exit_status
                     ?: error->is_usage && stage->can_fail ? EXIT_USAGE
                                                           : EXIT_FAILURE;
    (stage->can_fail ? runner_error : runner_warn_of)(error);
    return status;
}

extern const struct command action_command;

static int run_action(int argc, char **argv)
{
    AUTO_FREE string_list operands = {0};
    int status;
    if (!command_parse(&action_command, argc, argv, NULL, &operands, &status))
        return status;
    for (size_t i = 0; i < LENGTH_OF(stages); i++)
        if (operands.count == 1 && !strcmp(operands.items[0], stages[i].name))
            return run_stage(&stages[i]);
    return command_finish(error_usage("give one of the stages that action.yml names"));
}

const struct command action_command = {
    .name = "action",
    .operands = "STAGE",
    .summary = "Run one step of the GitHub Action; only action.yml needs this",
    .groups = (const struct option_group[]){{0}},
    .run = run_action,
};
