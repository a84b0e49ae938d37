#include "record/as_root.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/signalfd.h>

#include "base/file.h"
#include "record/as_root_job.h"
#include "record/supervisor.h"
#include "sample/sudo.h"

struct outcome {
    struct record_result result;
    char error[LONGEST_RECORDER_ERROR];
};

/* We may not signal a process of root's, so the signal's number goes over the channel. */
static void relay_signals(int socket)
{
    sigset_t signals;
    supervisor_signals(&signals);
    AUTO_CLOSE int signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
    struct pollfd waits[] = {{socket, POLLIN}, {signal_fd, POLLIN}};
    while (TEMP_FAILURE_RETRY(poll(waits, LENGTH_OF(waits), -1)) > 0 && !waits[0].revents) {
        struct signalfd_siginfo info;
        if (read(signal_fd, &info, sizeof info) > 0 &&
            !supervisor_is_from_terminal((int)info.ssi_signo, info.ssi_code))
            sudo_send(socket, &info.ssi_signo, sizeof info.ssi_signo, -1);
    }
}

struct error *as_root_run(const struct record_options *options, struct record_result *result)
{
    const struct inherited_signals *signals = supervisor_take_signals();
    AUTO(sudo_channel_close) struct sudo_channel channel = {0};
    TRY(error_remedy(
        error_context(sudo_channel_open(&channel, ROOT_HELPER_COMMAND, NULL, true), "--root"),
        "it needs sudo without a password, so run 'sudo -v' first"));
    if (!as_root_send_job(channel.socket, options, signals))
        return error_new("--root: the flame under sudo ended before it ran the command");
    if (options->start_fd > STDERR_FILENO)
        close(options->start_fd);
    relay_signals(channel.socket);
    struct outcome outcome;
    if (!sudo_receive(channel.socket, &outcome, sizeof outcome, NULL)) {
        result->profile_written = !options->only_measure && !access(options->profile_path, R_OK);
        return error_new(
            "--root: the flame under sudo was killed, so the command's status is lost");
    }
    *result = outcome.result;
    return *outcome.error ? error_new("%s", outcome.error) : NULL;
}

/* A process of its own, since the supervisor must have one thread. When the caller is killed, so is
 * the supervisor, and the recorder then finishes the file as it would without sudo. */
static _Noreturn void raise_relayed_signals(int socket, pid_t supervisor)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    uint32_t signal;
    while (sudo_receive(socket, &signal, sizeof signal, NULL) && getppid() == supervisor)
        kill(supervisor, (int)signal);
    if (getppid() == supervisor)
        kill(supervisor, SIGKILL);
    _exit(EXIT_SUCCESS);
}

struct error *as_root_serve(const char *socket_name)
{
    AUTO_CLOSE int connection = -1;
    struct ucred caller = {0};
    TRY(sudo_connect(socket_name, &connection, &caller));
    AUTO(arena_deinit) struct arena storage = {0};
    struct record_options options = {0};
    TRY(as_root_adopt_job(&connection, &options, &storage));
    file_set_owner(caller.uid, caller.gid);

    supervisor_take_signals();
    pid_t supervisor = getpid();
    pid_t relay = fork();
    if (relay < 0)
        return error_system(errno, "cannot start the process that passes on signals");
    if (!relay) {
        if (options.start_fd > STDERR_FILENO)
            close(options.start_fd);
        raise_relayed_signals(connection, supervisor);
    }
    struct outcome outcome = {0};
    struct error *error = supervisor_run(&options, &outcome.result);
    kill(relay, SIGKILL);
    snprintf(outcome.error, sizeof outcome.error, "%s", error ? error->message : "");
    error_destroy(error);
    sudo_send(connection, &outcome, sizeof outcome, -1);
    return NULL;
}
