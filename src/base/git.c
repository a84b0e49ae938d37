#include "base/git.h"

#include <errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"

enum { LARGEST_ANSWER = 256 << 20, STREAMS = 3 };

static void add_settings(string_list *argv, const char *const *settings)
{
    for (; settings && *settings; settings++) {
        array_push(argv, "-c");
        array_push(argv, *settings);
    }
}

/* Under a hook or `git rebase --exec`, these would turn every call on the user's repository. */
static bool names_a_repository(const char *variable)
{
    return text_starts_with_any(variable, TEXTS("GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=",
                                                "GIT_COMMON_DIR=", "GIT_OBJECT_DIRECTORY="));
}

static struct error *spawn_git(const struct git_call *call, const int streams[STREAMS], pid_t *git)
{
    AUTO_FREE string_list argv = {0};
    array_push(&argv, "git");
    add_settings(&argv, call->settings);
    /* In a container job the checkout belongs to another user. A hook or a monitor that the
     * profiled command left behind would get our token. */
    add_settings(&argv,
                 GIT_WORDS("safe.directory=*", "core.fsmonitor=", "core.hooksPath=/dev/null"));
    array_push(&argv, "-C");
    array_push(&argv, call->folder);
    for (const char *const *word = call->words; *word; word++)
        array_push(&argv, *word);
    array_push(&argv, NULL);

    AUTO_FREE string_list environment = {0};
    for (char **variable = environ; *variable; variable++)
        if (!names_a_repository(*variable))
            array_push(&environment, *variable);
    array_push(&environment, NULL);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    int code =
        posix_spawnp(git, "git", &actions, NULL, (char **)argv.items, (char **)environment.items);
    posix_spawn_file_actions_destroy(&actions);
    return code ? error_system(code, "cannot run git") : NULL;
}

static struct error *read_stream(int fd, struct buffer *text)
{
    lseek(fd, 0, SEEK_SET);
    return file_read_descriptor(fd, "git's answer", LARGEST_ANSWER, text);
}

/* Warnings may come before the reason, and advice after it. */
static struct error *failure_in(int messages)
{
    AUTO_BUFFER text = {0};
    TRY(read_stream(messages, &text));
    const char *reason = strstr(buffer_text(&text), "fatal: ");
    reason = reason ? reason + strlen("fatal: ") : text.data;
    return error_new("git: %.*s", (int)strcspn(reason, "\r\n"), *reason ? reason : "failed");
}

struct error *git_run(const struct git_call *call)
{
    AUTO_CLOSE int input = memfd_create("git", MFD_CLOEXEC);
    AUTO_CLOSE int output = memfd_create("git", MFD_CLOEXEC);
    AUTO_CLOSE int messages = memfd_create("git", MFD_CLOEXEC);
    if (input < 0 || output < 0 || messages < 0)
        return error_system(errno, "cannot run git");
    if (call->input)
        TRY(file_write_all(input, "git's input", call->input->data, call->input->size));
    lseek(input, 0, SEEK_SET);
    pid_t git;
    TRY(spawn_git(call, (int[]){input, output, messages}, &git));
    int status;
    if (TEMP_FAILURE_RETRY(waitpid(git, &status, 0)) != git || status)
        return failure_in(messages);
    return call->output ? read_stream(output, call->output) : NULL;
}

char *git_line(const char *folder, const char *const *words)
{
    AUTO_BUFFER answer = {0};
    struct error *error = git_run(&(struct git_call){folder, .words = words, .output = &answer});
    char *line = error ? NULL : xstrndup(buffer_text(&answer), strcspn(buffer_text(&answer), "\n"));
    error_destroy(error);
    return line;
}
