#include "record/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/procfs.h"
#include "record/launch.h"
#include "record/recorder.h"

/* A cancelled job has 7.5 s in all. */
#define COMMAND_GRACE (3 * SECOND)
#define RECORDER_GRACE (6 * SECOND)

struct supervisor {
    const struct record_options *options;
    struct control *control;
    pid_t recorder; /* 0 once it is reaped */
    siginfo_t recorder_end;
    bool command_reaped;
    int status;
    uint64_t timeout_time, kill_time, give_up_time;
};

static bool asks_to_stop(int signal)
{
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

void supervisor_signals(sigset_t *signals)
{
    const int passed_on[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    sigemptyset(signals);
    for (size_t i = 0; i < LENGTH_OF(passed_on); i++)
        sigaddset(signals, passed_on[i]);
}

static bool command_is_running(const struct supervisor *self)
{
    pid_t command = self->control->command;
    if (!command || self->command_reaped)
        return false;
    /* The first thread of a process may be a zombie while the others run. */
    return procfs_is_alive(command) || procfs_status_number(command, "Threads") != 1;
}

static bool is_bystander(const struct supervisor *self, pid_t pid)
{
    return pid == self->recorder || control_is_bystander(self->control, pid);
}

/* The command shares our process group, as it would without us, so its processes are signalled one
 * by one. A shell that alone got SIGINT would go on waiting for its child. */
static void signal_tree(const struct supervisor *self, int signal)
{
    pid_t command = self->control->command;
    if (!command || self->command_reaped)
        return;
    AUTO_FREE pid_list descendants = {0};
    procfs_list_descendants(getpid(), &descendants);
    kill(command, signal);
    array_for_each (pid, &descendants)
        if (*pid != command && !is_bystander(self, *pid))
            kill(*pid, signal);
}

static void begin_stopping(struct supervisor *self)
{
    self->kill_time = MIN(self->kill_time, clock_now() + COMMAND_GRACE);
    if (self->recorder) {
        kill(self->recorder, SIGCONT);
        kill(self->recorder, SIGCHLD);
    }
}

static void take_signal(struct supervisor *self, const siginfo_t *info)
{
    int signal = info->si_signo;
    bool from_terminal = supervisor_is_from_terminal(signal, info->si_code);
    struct sigaction action;
    sigaction(signal, NULL, &action);
    if (action.sa_handler == SIG_IGN && (from_terminal || signal == SIGHUP))
        return; /* under nohup, or in the background of a script */
    if (!asks_to_stop(signal)) {
        if (command_is_running(self))
            kill(self->control->command, signal);
        return;
    }
    self->control->stop_signal = self->control->stop_signal ?: signal;
    self->give_up_time = MIN(self->give_up_time, clock_now() + RECORDER_GRACE);
    if (!from_terminal || !self->control->started)
        signal_tree(self, signal);
    begin_stopping(self);
}

static void keep_deadlines(struct supervisor *self)
{
    uint64_t now = clock_now();
    if (now >= self->timeout_time) {
        self->timeout_time = NEVER;
        if (!self->options->command || command_is_running(self)) {
            self->control->timed_out = true;
            signal_tree(self, SIGTERM);
            signal_tree(self, SIGCONT);
            begin_stopping(self);
        }
    }
    if (now >= self->kill_time) {
        self->kill_time = NEVER;
        signal_tree(self, SIGKILL);
    }
    if (now >= self->give_up_time) {
        self->give_up_time = NEVER;
        if (self->recorder)
            kill(self->recorder, SIGKILL);
    }
}

/* Orphans of the command come to us too. Returns whether any child is left. */
static bool reap_all(struct supervisor *self)
{
    for (;;) {
        siginfo_t ending = {0};
        struct rusage usage;
        if (syscall(SYS_waitid, P_ALL, 0, &ending, WEXITED | WNOHANG, &usage))
            return false;
        if (!ending.si_pid)
            return true;
        if (ending.si_pid == self->recorder) {
            self->recorder = 0;
            self->recorder_end = ending;
        } else if (ending.si_pid == self->control->command && !self->command_reaped) {
            self->command_reaped = true;
            self->status = launch_status(&ending);
        } else if (!is_bystander(self, ending.si_pid)) {
            struct control *control = self->control;
            control->orphans_cpu += rusage_cpu(&usage);
            control->orphans_peak_memory =
                MAX(control->orphans_peak_memory, rusage_peak_memory(&usage));
        }
    }
}

static bool reap(struct supervisor *self)
{
    self->control->reaping++;
    bool has_children = reap_all(self);
    self->control->reaping++;
    return has_children;
}

static void supervise(struct supervisor *self, const sigset_t *signals)
{
    bool clock_started = false;
    while (reap(self) && (self->recorder || (self->control->command && !self->command_reaped))) {
        if (!clock_started && self->control->started && self->options->timeout) {
            self->timeout_time = clock_now() + self->options->timeout;
            clock_started = true;
        }
        uint64_t deadline = MIN(self->timeout_time, MIN(self->kill_time, self->give_up_time));
        const struct timespec timeout = clock_until(deadline);
        siginfo_t info;
        if (sigtimedwait(signals, &info, &timeout) > 0 && info.si_signo != SIGCHLD)
            take_signal(self, &info);
        keep_deadlines(self);
    }
}

const struct inherited_signals *supervisor_take_signals(void)
{
    static struct inherited_signals inherited;
    static bool taken;
    if (!taken) {
        sigset_t blocked;
        supervisor_signals(&blocked);
        sigaddset(&blocked, SIGCHLD);
        sigaddset(&blocked, SIGPIPE); /* a closed log or a size limit must not end us */
        sigaddset(&blocked, SIGXFSZ);
        sigprocmask(SIG_BLOCK, &blocked, &inherited.mask);
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.child_action);
        taken = true;
    }
    return &inherited;
}

static struct error *recorder_failure(const struct supervisor *self)
{
    const struct control *control = self->control;
    if (*control->error)
        return error_new("%s", control->error);
    const siginfo_t *end = &self->recorder_end;
    if (control->ended_in_order && end->si_code == CLD_EXITED && !end->si_status)
        return NULL;
    struct error *error = end->si_code == CLD_EXITED
                              ? error_new("the recorder failed with status %d", end->si_status)
                              : error_new("the recorder was ended by signal %d (%s)",
                                          end->si_status, strsignal(end->si_status));
    return control->profile_written
               ? error_remedy(error, "the profile holds what it had written until then")
               : error;
}

static struct error *conclude(const struct supervisor *self, struct record_result *result)
{
    const struct control *control = self->control;
    *result = (struct record_result){
        .command_ran = control->started && !control->exec_error && !control->directory_error,
        .status = control->timed_out ? STATUS_TIMED_OUT : self->status,
        .timed_out = control->timed_out,
        .signal = control->stop_signal,
        .profile_written = control->profile_written,
        .usage = control->usage,
    };
    memcpy(result->rescued_path, control->rescued_path, sizeof result->rescued_path);
    return launch_failure(self->options, control) ?: recorder_failure(self);
}

static struct error *run_with(struct supervisor *self, struct record_result *result)
{
    const struct record_options *options = self->options;
    sigset_t signals;
    supervisor_signals(&signals);
    sigaddset(&signals, SIGCHLD);
    self->control->signals = *supervisor_take_signals();
    self->control->supervisor = getpid();
    if (!waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT))
        procfs_list_descendants(getpid(), &self->control->bystanders);
    if (options->start_fd > STDERR_FILENO)
        fcntl(options->start_fd, F_SETFD, FD_CLOEXEC);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    fflush(NULL);
    self->recorder = fork();
    if (self->recorder < 0)
        return error_remedy(error_system(errno, "cannot start the recorder"),
                            "raise the limit on processes or memory");
    if (!self->recorder) {
        recorder_run(options, self->control);
        exit(EXIT_SUCCESS);
    }
    if (options->start_fd > STDERR_FILENO)
        close(options->start_fd);
    supervise(self, &signals);
    if (!self->control->ended_in_order && !options->only_measure)
        file_remove_drafts(options->profile_path, self->recorder_end.si_pid);
    return conclude(self, result);
}

struct error *supervisor_run(const struct record_options *options, struct record_result *result)
{
    struct supervisor self = {
        .options = options,
        .control = mmap(NULL, sizeof(struct control), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0),
        .timeout_time = NEVER,
        .kill_time = NEVER,
        .give_up_time = NEVER,
    };
    if (self.control == MAP_FAILED)
        memory_exhausted();
    struct error *error = run_with(&self, result);
    free(self.control->bystanders.items);
    munmap(self.control, sizeof(struct control));
    return error;
}
