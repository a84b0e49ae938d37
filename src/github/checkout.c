#include "github/checkout.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/file.h"

enum { LARGEST_ANSWER = 256 << 20 };

/* Appends what git prints, and returns whether it succeeded. In a container job the checkout
 * belongs to another user, hence safe.directory. */
static bool ask_git(const char *folder, const char *command, const char *argument,
                    struct buffer *answer)
{
    const char *argv[] = {"git", "-c", "safe.directory=*", "-C", folder, command, argument, NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return false;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t git;
    bool started = !posix_spawnp(&git, "git", &actions, NULL, (char **)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    error_destroy(file_read_descriptor(ends[0], "git's answer", LARGEST_ANSWER, answer));
    close(ends[0]);
    int status;
    return started && TEMP_FAILURE_RETRY(waitpid(git, &status, 0)) == git && status == 0;
}

static char *ask_git_for_line(const char *folder, const char *argument)
{
    AUTO_BUFFER answer = {0};
    if (!ask_git(folder, "rev-parse", argument, &answer))
        return NULL;
    return xstrndup(buffer_text(&answer), strcspn(buffer_text(&answer), "\n"));
}

char *checkout_commit(const char *folder)
{
    return ask_git_for_line(folder, "HEAD");
}
