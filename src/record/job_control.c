#include "record/job_control.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/procfs.h"

enum { STAT_EXIT_CODE = 52 }; /* a field of /proc/<pid>/stat, as proc(5) counts them */

/* waitid() hides a stop that the tracer has accepted. SIGTRAP marks the tracer's own stops. */
static int traced_stop_signal(pid_t pid)
{
    AUTO_FREE char *stat = procfs_read("/proc/%d/task/%d/stat", pid, pid);
    int64_t code = procfs_stat_field(stat, STAT_EXIT_CODE);
    int number = (int)(code & 0xff);
    return code >> 8 == PTRACE_EVENT_STOP && number != SIGTRAP ? number : 0;
}

/* The signal that keeps the command stopped, or 0. */
static int stop_signal_of(pid_t command, bool is_traced)
{
    siginfo_t change = {0};
    waitid(P_PID, (id_t)command, &change, WSTOPPED | WNOHANG | WNOWAIT);
    if (change.si_code == CLD_STOPPED)
        return change.si_status;
    return is_traced ? traced_stop_signal(command) : 0;
}

static bool is_stopped(pid_t pid)
{
    AUTO_FREE char *status = procfs_read("/proc/%d/status", pid);
    AUTO_FREE char *state = procfs_field(status, "State");
    return state && (*state == 'T' || traced_stop_signal(pid));
}

static bool has_stopped_child(pid_t pid)
{
    AUTO_FREE char *children = procfs_read("/proc/%d/task/%d/children", pid, pid);
    char *next = children;
    for (pid_t child; next && (child = (pid_t)strtol(next, &next, 10));)
        if (is_stopped(child))
            return true;
    return false;
}

/* As the leader of a shell's job, a command that calls setpgid(0, 0) would have kept the terminal.
 * timeout(1) is one. Under us it has moved to a new group, which stops when it uses the terminal.
 */
static bool hand_over_terminal(const struct control *control, int stop_signal)
{
    pid_t group = getpgid(control->command);
    if (group == getpgrp() || getpgrp() != control->job_process)
        return false;
    AUTO_CLOSE int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (tcgetpgrp(terminal) != getpgrp())
        return false;
    bool wants_terminal = stop_signal ? stop_signal == SIGTTIN || stop_signal == SIGTTOU
                                      : has_stopped_child(control->command);
    return wants_terminal && !tcsetpgrp(terminal, group) && !killpg(group, SIGCONT);
}

static bool has_pending_stop_request(pid_t pid)
{
    AUTO_FREE char *status = procfs_read("/proc/%d/status", pid);
    AUTO_FREE char *pending = procfs_field(status, "ShdPnd");
    return pending && strtoull(pending, NULL, 16) & (1U << (SIGINT - 1) | 1U << (SIGTERM - 1));
}

static void stop_job(struct control *control, int number)
{
    /* The supervisor blocks the others, so it has to raise them itself. */
    if (number != SIGSTOP && control->job_process == control->supervisor) {
        control->suspension = number;
        control_wake(control->supervisor);
    } else {
        kill(control->job_process, number);
    }
}

static void continue_job(struct control *control)
{
    control->suspension = 0;
    kill(control->job_process, SIGCONT);
}

void job_control_follow(struct job_control *job, struct control *control, bool has_news,
                        bool is_traced)
{
    uint64_t now = clock_now();
    if (!control->command || (!has_news && now < job->next_look))
        return;
    job->next_look = now + JOB_CONTROL_INTERVAL_MILLISECONDS / 2 * MILLISECOND;
    int number = stop_signal_of(control->command, is_traced);
    if (hand_over_terminal(control, number))
        number = 0;
    bool has_work = control->has_deadline || now >= control->timeout_time;
    long sleeps = number ? procfs_status_number(control->command, "voluntary_ctxt_switches") : 0;
    bool is_new = !job->is_stopped || (sleeps != job->sleeps && !is_stopped(control->job_process));
    if (number && is_new && !has_work)
        stop_job(control, number);
    else if (job->is_stopped &&
             (!number || has_work || has_pending_stop_request(control->job_process)))
        continue_job(control);
    job->is_stopped = number;
    job->sleeps = sleeps;
}

void job_control_stop_if_asked(struct control *control)
{
    int number = control->suspension;
    if (!number)
        return;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    /* It waits, blocked, so that a SIGCONT from now on cancels it. */
    kill(getpid(), number);
    if (!atomic_exchange(&control->suspension, 0))
        kill(getpid(), SIGCONT);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    sigprocmask(SIG_BLOCK, &signals, NULL);
}
