#include "record/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/procfs.h"
#include "record/descriptors.h"
#include "record/job_control.h"
#include "record/launch.h"
#include "record/pid_namespace.h"
#include "record/recorder.h"

/* A cancelled job has 7.5 s in all. */
#define COMMAND_GRACE (3 * SECOND)
#define RECORDER_GRACE (6 * SECOND)
/* A signal that both we and the flame outside sudo get within this time is one signal. */
#define RELAY_TIME SECOND

struct supervisor {
    const struct record_options *options;
    struct control *control;
    struct signal_reader signals;
    int relay;
    pid_t recorder; /* 0 once it is reaped */
    siginfo_t recorder_end;
    bool command_reaped;
    int status;
    uint64_t kill_time;    /* of the command */
    uint64_t finish_time;  /* of the profile, after SIGTERM to the group */
    uint64_t resume_time;  /* of normal work, after another signal to the group */
    uint64_t give_up_time; /* on the recorder */
    bool has_reported_early;
    pid_list sigterm_senders; /* to the group */
};

static bool command_is_running(const struct supervisor *self)
{
    pid_t command = self->control->command;
    if (!command || self->command_reaped)
        return false;
    /* The first thread of a process may be a zombie while the others run. */
    return procfs_is_alive(command) || procfs_status_number(command, "Threads") != 1;
}

static bool belongs_to_command(const struct supervisor *self, pid_t pid)
{
    return pid != self->recorder && pid != self->signals.probe &&
           !signal_reader_predates_command(&self->signals, pid);
}

/* Signals the command and its descendants, or with a `group` only those in it. They share their
 * group with our caller, so it is done one by one. */
static void signal_tree(const struct supervisor *self, pid_t group, int number)
{
    pid_t command = self->control->command;
    if (!command || self->command_reaped)
        return;
    AUTO_FREE pid_list descendants = {0};
    procfs_list_descendants(getpid(), &descendants);
    kill(command, number);
    array_for_each (pid, &descendants)
        if (*pid != command && belongs_to_command(self, *pid) && (!group || getpgid(*pid) == group))
            kill(*pid, number);
}

static void wake_recorder(const struct supervisor *self)
{
    if (self->recorder) {
        kill(self->recorder, SIGCONT);
        control_wake(self->recorder);
    }
}

/* All its processes get the signal: a shell that alone got SIGINT would wait for its child. */
static void end_command(struct supervisor *self, int number)
{
    self->control->has_deadline = true;
    signal_tree(self, 0, number);
    self->kill_time = MIN(self->kill_time, clock_now() + COMMAND_GRACE);
    wake_recorder(self);
}

static void note_stop_request(struct supervisor *self, struct received_signal received)
{
    uint64_t now = clock_now();
    self->control->stop_signal = self->control->stop_signal ?: received.number;
    self->give_up_time = MIN(self->give_up_time, now + RECORDER_GRACE);
    if (!received.was_sent_to_group) {
        end_command(self, received.number);
    } else if (received.number == SIGTERM) {
        array_push(&self->sigterm_senders, received.sender);
        self->control->has_deadline = true;
        self->finish_time = MIN(self->finish_time, now + COMMAND_GRACE);
    } else {
        self->resume_time = now + COMMAND_GRACE;
    }
    wake_recorder(self);
}

/* `reached` is the process group that has the signal already, or 0. */
static void act_on_signal(struct supervisor *self, struct received_signal received, pid_t reached)
{
    struct control *control = self->control;
    bool is_running = command_is_running(self);
    bool asks_to_stop = signal_asks_to_stop(received);
    if (!control->started)
        received.was_sent_to_group = false; /* the command may not have been there to get it */
    if (asks_to_stop)
        note_stop_request(self, received);
    if (is_running && received.was_sent_to_group) {
        pid_t group = getpgid(control->command);
        if (group != reached)
            signal_tree(self, group, received.number);
    } else if (is_running && !asks_to_stop) {
        kill(control->command, received.number);
    }
    /* There is no command to follow, or no recorder to tell us what it does. */
    if (signal_suspends(received.number) && (!is_running || !self->recorder))
        control->suspension = received.number;
}

static void read_signals(struct supervisor *self, bool at_once)
{
    struct received_signal received;
    while (signal_reader_next(&self->signals, at_once, &received))
        act_on_signal(self, received, getpgrp());
}

static void read_relayed_signals(struct supervisor *self)
{
    struct received_signal received;
    ssize_t size;
    while ((size = recv(self->relay, &received, sizeof received, MSG_DONTWAIT)) > 0) {
        signal_reader_wait(&self->signals, 0);
        read_signals(self, true);
        uint64_t ours = self->signals.group_time[received.number];
        if (!received.was_sent_to_group || clock_now() - ours > RELAY_TIME)
            act_on_signal(self, received, 0);
        control_wake(getpid()); /* in place of a SIGCHLD that was read just now */
    }
    /* The caller was killed. The recorder then finishes the file, as it would without sudo. */
    if (!size || errno == ECONNRESET)
        raise(SIGKILL);
}

static bool take_if_due(uint64_t *deadline)
{
    bool is_due = clock_now() >= *deadline;
    if (is_due)
        *deadline = NEVER;
    return is_due;
}

/* By now the sampler has reported the senders that had ended before we could look at them. */
static bool sigterm_was_from_outside(const struct supervisor *self)
{
    if (sampler_options_attach(&self->options->sampler))
        return true;
    array_for_each (sender, &self->sigterm_senders)
        if (!recent_exits_include(&self->control->recent_exits, *sender))
            return true;
    return false;
}

static void decide_after_sigterm(struct supervisor *self)
{
    if (sigterm_was_from_outside(self)) {
        self->control->should_finish = true;
        wake_recorder(self);
    } else if (self->kill_time == NEVER) {
        self->control->has_deadline = false;
        self->resume_time = 0;
    }
    self->sigterm_senders.count = 0;
}

static void keep_deadlines(struct supervisor *self)
{
    struct control *control = self->control;
    if (clock_now() >= control->timeout_time) {
        if (!self->options->command || command_is_running(self)) {
            control->timed_out = true;
            end_command(self, SIGTERM);
            signal_tree(self, 0, SIGCONT);
        }
        control->timeout_time = NEVER; /* last, since until now it keeps us from being stopped */
    }
    if (take_if_due(&self->finish_time) && command_is_running(self))
        decide_after_sigterm(self);
    if (take_if_due(&self->resume_time) && command_is_running(self) && !control->has_deadline) {
        control->stop_signal = 0;
        self->give_up_time = NEVER;
    }
    if (take_if_due(&self->kill_time))
        signal_tree(self, 0, SIGKILL);
    if (take_if_due(&self->give_up_time) && self->recorder)
        kill(self->recorder, SIGKILL);
}

static uint64_t next_deadline(const struct supervisor *self)
{
    uint64_t deadline = self->control->timeout_time;
    const uint64_t others[] = {self->kill_time, self->finish_time, self->resume_time,
                               self->give_up_time};
    for (size_t i = 0; i < LENGTH_OF(others); i++)
        deadline = MIN(deadline, others[i]);
    return deadline;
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
        } else if (belongs_to_command(self, ending.si_pid)) {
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

static void report_early(struct supervisor *self)
{
    const struct record_options *options = self->options;
    self->has_reported_early = true;
    if (!options->only_measure)
        log_warning("the recording ended 3 s after SIGTERM; the command goes on without it");
    if (!options->on_early_finish)
        return;
    struct record_result result;
    error_destroy(conclude(self, &result));
    options->on_early_finish(options->context, &result);
}

static void supervise(struct supervisor *self)
{
    struct control *control = self->control;
    while (reap(self) && (self->recorder || (control->command && !self->command_reaped))) {
        if (control->should_finish && !self->recorder && !self->has_reported_early) {
            report_early(self);
            continue;
        }
        if (self->relay >= 0)
            read_relayed_signals(self);
        signal_reader_wait(&self->signals, next_deadline(self));
        read_signals(self, !control->started);
        job_control_stop_if_asked(control);
        keep_deadlines(self);
    }
    signal_reader_wait(&self->signals, 0);
    read_signals(self, true);
}

/* The recorder waits for the probe, which must be there before the command is. */
static struct error *start_recorder(struct supervisor *self)
{
    sigset_t wakeup;
    sigemptyset(&wakeup);
    sigaddset(&wakeup, SIGCHLD);
    fflush(NULL);
    self->recorder = fork();
    if (self->recorder < 0)
        return error_remedy(error_system(errno, "cannot start the recorder"),
                            "raise the limit on processes or memory");
    if (!self->recorder) {
        while (self->control->signal_probe < 0 && getppid() == self->control->supervisor)
            sigtimedwait(&wakeup, NULL, &(struct timespec){1});
        recorder_run(self->options, self->control);
        exit(EXIT_SUCCESS);
    }
    signal_reader_start_probe(&self->signals);
    self->control->signal_probe = self->signals.probe;
    control_wake(self->recorder);
    return NULL;
}

/* Where we can have but one child, it is the command. */
static void start_unrecorded(struct supervisor *self, struct error *cause)
{
    AUTO_CLOSE int release_fd = -1;
    snprintf(self->control->error, sizeof self->control->error, "%s", cause->message);
    error_destroy(cause);
    if (self->options->command)
        error_destroy(launch_hold(self->options, NULL, self->control, &release_fd));
}

static struct error *run_with(struct supervisor *self, struct record_result *result)
{
    const struct record_options *options = self->options;
    struct control *control = self->control;
    control->signals = *signals_block();
    control->supervisor = getpid();
    control->job_process = options->job_process ?: getpid();
    control->signal_probe = -1;
    control->timeout_time = NEVER;
    control->earlier_descendants = self->signals.earlier_descendants;
    if (options->start_fd > STDERR_FILENO)
        fcntl(options->start_fd, F_SETFD, FD_CLOEXEC);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    struct error *obstacle = pid_namespace_set_aside();
    if (obstacle)
        start_unrecorded(self, obstacle);
    else
        TRY(start_recorder(self));
    if (options->start_fd > STDERR_FILENO)
        close(options->start_fd);
    if (options->is_only_run)
        descriptors_release(options);
    supervise(self);
    if (!control->ended_in_order && !options->only_measure)
        file_remove_drafts(options->profile_path, self->recorder_end.si_pid);
    return conclude(self, result);
}

void supervisor_wake_on_input(int socket)
{
    fcntl(socket, F_SETOWN, getpid());
    fcntl(socket, F_SETSIG, SIGCHLD);
    fcntl(socket, F_SETFL, O_ASYNC);
}

struct error *supervisor_run(const struct record_options *options, int relay,
                             struct record_result *result)
{
    struct supervisor self = {
        .options = options,
        .control = mmap(NULL, sizeof(struct control), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0),
        .relay = relay,
        .finish_time = NEVER,
        .resume_time = NEVER,
        .kill_time = NEVER,
        .give_up_time = NEVER,
    };
    if (self.control == MAP_FAILED)
        memory_exhausted();
    signal_reader_init(&self.signals, true);
    if (relay < 0) {
        self.signals.ancestor_of_ignored = options->job_process;
    } else {
        self.signals.ignored_sender = getppid(); /* sudo repeats what the caller relays too */
        supervisor_wake_on_input(relay);
    }
    struct error *error = run_with(&self, result);
    signal_reader_deinit(&self.signals);
    free(self.sigterm_senders.items);
    munmap(self.control, sizeof(struct control));
    return error;
}
