/* Picks the subcommand. */
#include "base/version.h"
#include "cli/command.h"
#include "cli/launcher.h"

static const struct command *const commands[] = {
    &record_command, &render_command,      &collapse_command,    &convert_command,
    &top_command,    &list_command,        &peek_command,        &info_command,
    &diff_command,   &compare_command,     &trend_command,       &doctor_command,
    &action_command, &sudo_helper_command, &root_helper_command, NULL,
};

static struct error *print_help(void)
{
    AUTO_BUFFER help = {0};
    buffer_append_text(&help, "Usage: flame COMMAND [OPTION]...\n\n"
                              "Profiles a command and draws its flame graph.\n\nCommands:\n");
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->summary)
            buffer_printf(&help, "  %-10s%s\n", (*command)->name, (*command)->summary);
    buffer_append_text(&help, "\n'flame COMMAND --help' lists a command's options.\n");
    return command_print(&help);
}

static struct error *print_version(void)
{
    AUTO_BUFFER version = {0};
    buffer_append_text(&version, "flame " FLAME_VERSION "\n");
    return command_print(&version);
}

int main(int argc, char **argv)
{
    launcher_restore(&argc, &argv);
    if (argc < 2)
        return command_finish(error_usage("no command given; 'flame --help' lists them"));
    if (argc == 3 && !strcasecmp(argv[1], "help")) {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    const char *name = argv[1];
    if (!strcasecmp(name, "--help") || !strcmp(name, "-h") || !strcasecmp(name, "help"))
        return command_finish(print_help());
    if (!strcasecmp(name, "--version"))
        return command_finish(print_version());
    for (const struct command *const *command = commands; *command; command++)
        if (!strcasecmp(name, (*command)->name))
            return command_run(*command, argc - 2, argv + 2);
    return command_finish(error_usage("unknown command '%s'; 'flame --help' lists them", name));
}
