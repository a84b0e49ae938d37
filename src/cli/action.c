/* `flame action STAGE`: runs one step of the GitHub Action. */
#include "action/stages.h"
#include "cli/command.h"

static int run(int argc, char **argv)
{
    AUTO_FREE string_list operands = {0};
    int status;
    if (!command_parse(&action_command, argc, argv, NULL, &operands, &status))
        return status;
    struct error *error = action_run_stage(operands.count == 1 ? operands.items[0] : "", &status);
    return error ? command_finish(error) : status;
}

const struct command action_command = {
    .name = "action",
    .operands = "STAGE",
    .summary = "Run one step of the GitHub Action; only action.yml needs this",
    .groups = (const struct option_group[]){{0}},
    .run = run,
};
