/* `flame doctor`: says what this machine allows. */
#include "record/doctor.h"
#include "cli/command.h"

static int run(int argc, char **argv)
{
    bool may_use_sudo = false;
    AUTO_FREE string_list operands = {0};
    int status;
    if (!command_parse(&doctor_command, argc, argv, &may_use_sudo, &operands, &status))
        return status;
    if (operands.count)
        return command_finish(error_usage("doctor takes no operand; drop '%s'", *operands.items));
    AUTO_BUFFER report = {0};
    bool can_sample = doctor_examine(may_use_sudo, &report);
    return command_finish(command_print(&report)) ?: !can_sample;
}

static const struct option_spec specs[] = {
    {"sudo", NULL, option_true, 0, "Also try to get permission through 'sudo -n'"},
    {0},
};

const struct command doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "Try what this machine allows, and name the remedy for the rest",
    .groups = (const struct option_group[]){{"Options", specs}, {0}},
    .run = run,
};
