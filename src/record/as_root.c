#include "record/as_root.h"

#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "record/as_root_job.h"
#include "record/descriptors.h"
#include "record/pid_namespace.h"
#include "record/supervisor.h"
#include "sample/sudo.h"

struct outcome {
    bool is_early; /* the command still runs, and another outcome follows */
    struct record_result result;
    char error[LONGEST_RECORDER_ERROR];
};

/* We may not signal a process of root's, so our signals go over the channel. */
static bool await_outcome(int socket, struct signal_reader *signals, struct outcome *outcome)
{
    while (!poll(&(struct pollfd){socket, POLLIN}, 1, 0)) {
        signal_reader_wait(signals, NEVER);
        for (struct received_signal received = {0}; signal_reader_next(signals, false, &received);)
            sudo_send(socket, &received, sizeof received, -1);
    }
    return sudo_receive(socket, outcome, sizeof *outcome, NULL);
}

struct error *as_root_run(const struct record_options *options, struct record_result *result)
{
    const struct inherited_signals *signals = signals_block();
    TRY(pid_namespace_set_aside());
    AUTO(signal_reader_deinit) struct signal_reader reader;
    signal_reader_init(&reader, false);
    AUTO(sudo_channel_close) struct sudo_channel channel = {0};
    TRY(error_remedy(
        error_context(sudo_channel_open(&channel, ROOT_HELPER_COMMAND, NULL, true), "--root"),
        "it needs sudo without a password, so run 'sudo -v' first"));
    signal_reader_start_probe(&reader);
    if (!as_root_send_job(channel.socket, options, signals))
        return error_new("--root: the flame under sudo ended before it ran the command");
    if (options->start_fd > STDERR_FILENO)
        close(options->start_fd);
    if (options->is_only_run)
        descriptors_release(options);
    supervisor_wake_on_input(channel.socket);
    struct outcome outcome;
    bool has_outcome;
    while ((has_outcome = await_outcome(channel.socket, &reader, &outcome)) && outcome.is_early)
        if (options->on_early_finish)
            options->on_early_finish(options->context, &outcome.result);
    if (!has_outcome) {
        result->profile_written = !options->only_measure && !access(options->profile_path, R_OK);
        return error_new(
            "--root: the flame under sudo was killed, so the command's status is lost");
    }
    *result = outcome.result;
    return *outcome.error ? error_new("%s", outcome.error) : NULL;
}

static void send_early_outcome(void *connection, const struct record_result *result)
{
    const struct outcome outcome = {true, *result};
    sudo_send(*(int *)connection, &outcome, sizeof outcome, -1);
}

/* sudo is in the command's process group, and repeats to its child the signals that the group gets.
 * After SIGALRM it even kills that child. So the child only waits, and a fork of it returns. */
static void leave_idle_child_to_sudo(int connection)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    pid_t supervisor = fork();
    if (supervisor <= 0)
        return;
    close(connection);
    waitpid(supervisor, NULL, 0);
    _exit(EXIT_SUCCESS);
}

struct error *as_root_serve(const char *socket_name)
{
    AUTO_CLOSE int connection = -1;
    struct ucred caller = {0};
    TRY(sudo_connect(socket_name, &connection, &caller));
    /* Where sudo has put a terminal of its own in between, it passes on our stopping itself. */
    bool shares_session = getsid(caller.pid) == getsid(0);
    if (shares_session)
        leave_idle_child_to_sudo(connection);
    AUTO(arena_deinit) struct arena storage = {0};
    struct record_options options = {0};
    TRY(as_root_adopt_job(&connection, &options, &storage));
    file_set_owner(caller.uid, caller.gid);

    options.is_only_run = true;
    options.later_outputs = NULL;
    options.on_early_finish = send_early_outcome;
    options.context = &connection;
    options.job_process = shares_session ? options.job_process ?: caller.pid : 0;
    struct outcome outcome = {0};
    struct error *error = supervisor_run(&options, connection, &outcome.result);
    snprintf(outcome.error, sizeof outcome.error, "%s", error ? error->message : "");
    error_destroy(error);
    sudo_send(connection, &outcome, sizeof outcome, -1);
    return NULL;
}
