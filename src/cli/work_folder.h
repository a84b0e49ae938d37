/* A private temporary folder, for a command that needs files while it runs. */
#ifndef FLAME_CLI_WORK_FOLDER_H
#define FLAME_CLI_WORK_FOLDER_H

#include "base/error.h"

/* `*path` is absolute, and stays null after a failure. */
struct error *work_folder_create(char **path);
/* Removes it with all that it holds, and frees the path. Accepts null. */
void work_folder_remove(char **path);

#endif
