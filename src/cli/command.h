/* A subcommand of `flame`. Each is defined in the file of its name and listed in main.c. */
#ifndef FLAME_CLI_COMMAND_H
#define FLAME_CLI_COMMAND_H

#include "options/options.h"

struct command {
    const char *name;
    const char *operands; /* for the usage line: "INPUT..." */
    const char *summary;  /* null hides the command from the help */
    const struct option_group *groups;
    bool runs_a_command; /* options end at the first operand */
    /* Does the work, with `settings_size` bytes that were zero before the options filled them. */
    struct error *(*perform)(void *settings, const string_list *operands);
    size_t settings_size;
    /* Instead, for a command with exit statuses of its own: gets the arguments after its name. */
    int (*run)(int argc, char **argv);
};

extern const struct command record_command, render_command, collapse_command, convert_command,
    top_command, list_command, peek_command, info_command, diff_command, compare_command,
    trend_command, doctor_command, action_command, sudo_helper_command, root_helper_command;

/* Gets the arguments after the command's name, and returns the exit status. */
int command_run(const struct command *command, int argc, char **argv);

/* Parses the arguments. Returns false when the command should not go on, because the help or a
 * usage error was printed; `*status` then says how to exit. */
bool command_parse(const struct command *command, int argc, char **argv, void *settings,
                   string_list *operands, int *status);

/* For the operands "RE INPUT...". `paths` borrows from them. */
struct error *command_take_pattern(const char *name, const string_list *operands,
                                   const char **pattern, string_list *paths);

/* Prints and destroys the error, if there is one, and returns the exit status for it. */
int command_finish(struct error *error);

/* Writes a result to standard output. */
struct error *command_print(const struct buffer *text);

#endif
