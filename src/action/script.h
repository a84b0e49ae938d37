/* Shell text as a command line, the way the runner makes one for a `run:` step. */
#ifndef FLAME_ACTION_SCRIPT_H
#define FLAME_ACTION_SCRIPT_H

#include "action/words.h"

/* Whether `shell` is a name that the runner knows, or a command line that holds {0}. */
struct error *script_check_shell(const char *shell);

/* Writes the script to `path_stem` plus the shell's suffix, and adds the words that run it. */
struct error *script_write(const char *shell, const char *script, const char *path_stem,
                           word_list *command);

#endif
