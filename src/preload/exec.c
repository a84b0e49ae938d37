/* Hands the library on to the programs that this one starts. See target.h. */
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "preload/foreign.h"
#include "preload/target.h"

/* The kernel's limit on one argument. */
enum { LONGEST_SHELL_TEXT = 128 << 10 };

NEXT_FUNCTION(execve);
NEXT_FUNCTION(execvpe);
NEXT_FUNCTION(posix_spawn);
NEXT_FUNCTION(posix_spawnp);
NEXT_FUNCTION(system);
NEXT_FUNCTION(popen);

static const char *choose_library(const char *file, char *const *environment, bool searches)
{
    static char *const nothing[] = {NULL};
    const struct target target = {file, environment, searches ? __environ ?: nothing : NULL};
    library_start();
    return library.shared ? target_choose_library(&target, &heap_settings, library.shared) : NULL;
}

/* On the stack, because after vfork() any other memory would be lost to the parent. */
#define WITH_LIBRARY(path, environment)                                                  \
    ((path) ? target_environment(environment, path,                                      \
                                 __builtin_alloca(target_environment_size(environment))) \
            : (environment))

/* Not in the child of a vfork(), whose heap is its parent's. */
static void mark_exec(bool is_in_exec)
{
    const struct process_state *process = library.process;
    if (process && process->identity && process->own_pid == system_call(getpid, 0))
        process->shared->is_in_exec = is_in_exec;
}

static int execute(const char *file, char *const *arguments, char *const *environment,
                   bool searches)
{
    const char *path = choose_library(file, environment, searches);
    char *const *given = WITH_LIBRARY(path, environment);
    mark_exec(true);
    int result = (searches ? NEXT(execvpe) : NEXT(execve))(file, arguments, given);
    mark_exec(false);
    if (path)
        target_cancel(library.shared);
    return result;
}

static int execute_list(const char *file, const char *first, va_list rest, bool searches,
                        bool has_environment)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *argument = first; argument; count++)
        argument = va_arg(counted, const char *);
    va_end(counted);
    char **arguments = __builtin_alloca(count * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    return execute(file, arguments, has_environment ? va_arg(rest, char **) : __environ, searches);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */

EXPORTED int execve(const char *file, char *const arguments[], char *const environment[])
{
    return execute(file, arguments, environment, false);
}

EXPORTED int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    return execute(file, arguments, environment, true);
}

EXPORTED int execv(const char *file, char *const arguments[])
{
    return execute(file, arguments, __environ, false);
}

EXPORTED int execvp(const char *file, char *const arguments[])
{
    return execute(file, arguments, __environ, true);
}

#define EXECUTE_LIST(name, searches, has_environment)                            \
    EXPORTED int name(const char *file, const char *first, ...)                  \
    {                                                                            \
        va_list rest;                                                            \
        va_start(rest, first);                                                   \
        int result = execute_list(file, first, rest, searches, has_environment); \
        va_end(rest);                                                            \
        return result;                                                           \
    }

EXECUTE_LIST(execl, false, false)
EXECUTE_LIST(execlp, true, false)
EXECUTE_LIST(execle, false, true)

#define SPAWN(name, searches)                                                                  \
    EXPORTED int name(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions, \
                      const posix_spawnattr_t *attributes, char *const arguments[],            \
                      char *const environment[])                                               \
    {                                                                                          \
        const char *path = choose_library(file, environment, searches);                        \
        char *const *given = WITH_LIBRARY(path, environment);                                  \
        int code = NEXT(name)(pid, file, actions, attributes, arguments, given);               \
        if (code && path)                                                                      \
            target_cancel(library.shared);                                                     \
        return code;                                                                           \
    }

SPAWN(posix_spawn, false)
SPAWN(posix_spawnp, true)

/* system() and popen() start a shell with the process's own environment, which other threads may be
 * reading. So that shell is told to start a second one, with the library. Null to leave it be. */
static char *shell_text_with_library(const char *command)
{
    static const char closed_quote[] = "'\\''";
    enum { ROOM_FOR_THE_REST = 256 };
    if (!command ||
        plain_length(command) * sizeof closed_quote + ROOM_FOR_THE_REST > LONGEST_SHELL_TEXT)
        return NULL;
    for (char **variable = __environ; variable && *variable; variable++)
        if (plain_after(*variable, PRELOAD_VARIABLE))
            return NULL; /* a shell cannot pass on two variables of one name */
    const char *path = choose_library(SHELL, __environ, false);
    char *text = path ? system_map(LONGEST_SHELL_TEXT, -1) : NULL;
    if (!text) {
        if (path)
            target_cancel(library.shared);
        return NULL;
    }
    char *end = plain_append(plain_append(text, PRELOAD_VARIABLE), path);
    end = plain_append(end, ": exec " SHELL " -c '");
    for (; *command; command++)
        end = plain_append(end, *command == '\'' ? closed_quote : (char[]){*command, '\0'});
    plain_append(end, "' sh");
    return text;
}

EXPORTED int system(const char *command)
{
    char *text = shell_text_with_library(command);
    int status = NEXT(system)(text ?: command);
    if (text)
        system_unmap(text, LONGEST_SHELL_TEXT);
    return status;
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
    char *text = shell_text_with_library(command);
    FILE *stream = NEXT(popen)(text ?: command, mode);
    if (text)
        system_unmap(text, LONGEST_SHELL_TEXT);
    return stream;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
