/* Decides, before each exec, whether the next program gets the library. LD_PRELOAD is in no
 * process's environment for longer than it takes to load, so a program that could not load the
 * library is never asked to. The recorder does this for the command, and the library for all later
 * programs. Nothing here allocates, so it is safe after vfork(). */
#ifndef FLAME_PRELOAD_TARGET_H
#define FLAME_PRELOAD_TARGET_H

#include <stddef.h>

#include "preload/shared.h"

#define PRELOAD_VARIABLE "LD_PRELOAD="
#define SHELL "/bin/sh"

struct target {
    const char *file;
    char *const *environment;      /* that it is to get; may be null */
    char *const *path_environment; /* whose PATH is searched for `file`; null for no search */
};

/* The path of the library to preload, or null, in which case the reason is counted. After a path,
 * call target_cancel() if the program was not started. */
const char *target_choose_library(const struct target *target, const struct heap_settings *settings,
                                  struct heap_shared *shared);
void target_cancel(struct heap_shared *shared);

/* The environment with one more variable at its end, which the loader prefers to an earlier one of
 * that name. It is built in `room`, which has this size. */
size_t target_environment_size(char *const *environment);
char **target_environment(char *const *environment, const char *library, void *room);

#endif
