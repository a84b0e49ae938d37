#include "cli/command.h"

#include "base/file.h"
#include "base/log.h"

static struct error *print_help(const struct command *command)
{
    AUTO_BUFFER help = {0};
    buffer_printf(&help, "Usage: flame %s [OPTION]...%s%s\n", command->name,
                  *command->operands ? " " : "", command->operands);
    if (command->summary)
        buffer_printf(&help, "\n%s\n", command->summary);
    options_describe(command->groups, &help);
    return command_print(&help);
}

bool command_parse(const struct command *command, int argc, char **argv, void *settings,
                   string_list *operands, int *status)
{
    bool wants_help = false;
    struct error *error = options_parse(command->groups, argc, argv, command->runs_a_command,
                                        settings, operands, &wants_help);
    if (!error && !wants_help)
        return true;
    *status = command_finish(error ?: print_help(command));
    return false;
}

int command_run(const struct command *command, int argc, char **argv)
{
    if (command->run)
        return command->run(argc, argv);
    AUTO_FREE void *settings = xcalloc(1, command->settings_size);
    AUTO_FREE string_list operands = {0};
    int status;
    if (command_parse(command, argc, argv, settings, &operands, &status))
        status = command_finish(command->perform(settings, &operands));
    options_release(command->groups, settings);
    return status;
}

struct error *command_take_pattern(const char *name, const string_list *operands,
                                   const char **pattern, string_list *paths)
{
    if (!operands->count || (operands->count == 1 && isatty(STDIN_FILENO)))
        return error_usage("give a function and a profile, as in 'flame %s main run.flame'", name);
    *pattern = operands->items[0];
    *paths = (string_list){operands->items + 1, operands->count - 1};
    return NULL;
}

int command_finish(struct error *error)
{
    if (!error)
        return EXIT_SUCCESS;
    int status = error->is_usage ? EXIT_USAGE : EXIT_FAILURE;
    log_error(error);
    return status;
}

struct error *command_print(const struct buffer *text)
{
    return file_write_all(STDOUT_FILENO, "standard output", text->data, text->size);
}
