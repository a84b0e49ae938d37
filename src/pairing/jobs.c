#include "pairing/jobs.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/procfs.h"
#include "record/launch.h"
#include "record/supervisor.h"

#define LEFTOVER_GRACE SECOND

enum { TAIL_LINES = 10, KEPT_OUTPUT = 1 << 20 };

struct child {
    pid_t pid; /* 0 once it is reaped */
    int output;
};

struct job_group {
    struct job *jobs; /* shared with the children, which fill in the results */
    size_t count;
    struct child children[MOST_JOBS];
    int ready[2], start[2]; /* pipes that only ever close */
};

static bool asks_to_stop(int signal, int code)
{
    struct sigaction action;
    sigaction(signal, NULL, &action);
    if (action.sa_handler == SIG_IGN &&
        (signal == SIGHUP || supervisor_is_from_terminal(signal, code)))
        return false; /* under nohup, or in the background of a script */
    return signal != SIGUSR1 && signal != SIGUSR2;
}

int jobs_take_stop_signal(void)
{
    sigset_t signals;
    supervisor_signals(&signals);
    siginfo_t info;
    while (sigtimedwait(&signals, &info, &(struct timespec){0}) > 0)
        if (asks_to_stop(info.si_signo, info.si_code))
            return info.si_signo;
    return 0;
}

static bool has_living_children(void)
{
    pid_t reaped;
    do
        reaped = waitpid(-1, NULL, WNOHANG);
    while (reaped > 0);
    return !reaped;
}

static void signal_descendants(int signal)
{
    AUTO_FREE pid_list descendants = {0};
    procfs_list_descendants(getpid(), &descendants);
    array_for_each (pid, &descendants)
        kill(*pid, signal);
}

/* record_run() has made us the parent of every orphan. */
static void end_leftovers(void)
{
    const int signals[] = {SIGTERM, SIGKILL};
    for (size_t i = 0; i < LENGTH_OF(signals) && has_living_children(); i++) {
        signal_descendants(signals[i]);
        uint64_t deadline = clock_now() + LEFTOVER_GRACE;
        const struct timespec pause = clock_timespec(2 * MILLISECOND);
        while (has_living_children() && clock_now() < deadline)
            nanosleep(&pause, NULL);
    }
}

static void redirect(const struct job *job, int output)
{
    if (!job->keeps_stdin) {
        int nothing = open("/dev/null", O_RDONLY);
        if (nothing > STDIN_FILENO) {
            dup2(nothing, STDIN_FILENO);
            close(nothing);
        }
    }
    dup2(job->is_repetition ? output : job->stdout_fd, STDOUT_FILENO);
    if (job->is_repetition)
        dup2(output, STDERR_FILENO);
}

static void wait_until_closed(int fd)
{
    char byte;
    (void)!TEMP_FAILURE_RETRY(read(fd, &byte, 1));
}

static _Noreturn void become_job(struct job_group *group, size_t index)
{
    struct job *job = &group->jobs[index];
    job->options.exit_with_parent = true;
    redirect(job, group->children[index].output);
    close(group->start[1]);
    close(group->ready[1]);
    wait_until_closed(group->start[0]);

    struct error *error = record_run(&job->options, &job->result);
    snprintf(job->failure, sizeof job->failure, "%s", error ? error->message : "");
    if (job->is_repetition || job->result.signal || job->result.timed_out)
        end_leftovers();
    _exit(EXIT_SUCCESS);
}

static void signal_children(const struct job_group *group, int signal)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->children[i].pid)
            kill(group->children[i].pid, signal);
}

/* Returns whether any child is left. */
static bool reap(struct job_group *group)
{
    bool is_any_left = false;
    for (size_t i = 0; i < group->count; i++) {
        struct child *child = &group->children[i];
        siginfo_t ending = {0};
        if (!child->pid)
            continue;
        if (!waitid(P_PID, (id_t)child->pid, &ending, WEXITED | WNOHANG) && !ending.si_pid) {
            is_any_left = true;
            continue;
        }
        child->pid = 0;
        if (launch_status(&ending))
            snprintf(group->jobs[i].failure, sizeof group->jobs[i].failure,
                     "the process that watched the command ended with status %d",
                     launch_status(&ending));
    }
    return is_any_left;
}

/* Only the tail is ever read, so a command that prints gigabytes need not fill the disk. */
static void drop_old_output(const struct job_group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        int output = group->children[i].output;
        off_t old = lseek(output, 0, SEEK_CUR) - KEPT_OUTPUT;
        if (old > 0)
            (void)!fallocate(output, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, old);
    }
}

static void wait_for_children(struct job_group *group, int *signal)
{
    sigset_t signals;
    supervisor_signals(&signals);
    sigaddset(&signals, SIGCHLD);
    const struct timespec interval = clock_timespec(SECOND);
    while (reap(group)) {
        siginfo_t info;
        if (sigtimedwait(&signals, &info, &interval) < 0) {
            drop_old_output(group);
        } else if (info.si_signo != SIGCHLD) {
            if (!*signal && asks_to_stop(info.si_signo, info.si_code))
                *signal = info.si_signo;
            if (!supervisor_is_from_terminal(info.si_signo, info.si_code))
                signal_children(group, info.si_signo);
        }
    }
}

static struct error *fork_children(struct job_group *group)
{
    if (pipe2(group->ready, O_CLOEXEC) || pipe2(group->start, O_CLOEXEC))
        return error_remedy(error_system(errno, "cannot start the command"), "raise 'ulimit -n'");
    for (size_t i = 0; i < group->count; i++)
        if (group->jobs[i].is_repetition)
            TRY(file_open_scratch(&group->children[i].output));
    fflush(NULL);
    /* The kernel counts what a process held before its exec in its peak memory. */
    malloc_trim(0);
    for (size_t i = 0; i < group->count; i++) {
        pid_t pid = fork();
        if (pid < 0)
            return error_remedy(error_system(errno, "cannot start the command"),
                                "raise the limit on processes or memory");
        if (!pid)
            become_job(group, i);
        group->children[i].pid = pid;
    }
    close_descriptor(&group->ready[1]);
    wait_until_closed(group->ready[0]);
    return NULL;
}

static void read_tail(int output, struct job *job)
{
    off_t room = sizeof job->tail - 1;
    off_t start = MAX(lseek(output, 0, SEEK_END) - room, 0);
    ssize_t size = pread(output, job->tail, (size_t)room, start);
    job->tail[MAX(size, 0)] = '\0';
    for (ssize_t i = 0; i < size; i++)
        if (!job->tail[i])
            job->tail[i] = ' ';
}

struct error *jobs_run(struct job *jobs, size_t count, int *signal)
{
    supervisor_take_signals();
    if (jobs->options.exit_with_parent)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    size_t size = count * sizeof *jobs;
    struct job_group group = {
        .jobs = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
        .count = count,
        .children = {{.output = -1}, {.output = -1}},
        .ready = {-1, -1},
        .start = {-1, -1},
    };
    if (group.jobs == MAP_FAILED)
        memory_exhausted();
    memcpy(group.jobs, jobs, size);

    struct error *error = fork_children(&group);
    /* Only now, since a signal from the terminal reaches no child that is forked after it. */
    *signal = *signal ?: jobs_take_stop_signal();
    if (error || *signal)
        signal_children(&group, SIGKILL);
    for (size_t end = 0; end < 2; end++) {
        close_descriptor(&group.ready[end]);
        close_descriptor(&group.start[end]);
    }
    bool has_started = !error && !*signal;
    wait_for_children(&group, signal);

    if (has_started)
        memcpy(jobs, group.jobs, size);
    munmap(group.jobs, size);
    for (size_t i = 0; i < count; i++) {
        *signal = *signal ?: jobs[i].result.signal;
        if (group.children[i].output >= 0)
            read_tail(group.children[i].output, &jobs[i]);
        close_descriptor(&group.children[i].output);
    }
    return error;
}

void job_log_tail(const struct job *job)
{
    AUTO_FREE char *text = xstrdup(job->tail);
    AUTO_ARRAY(const char *) lines = {0};
    for (char *rest = text, *line; (line = strtok_r(rest, "\r\n", &rest));)
        array_push(&lines, line);
    for (size_t i = lines.count - MIN(lines.count, TAIL_LINES); i < lines.count; i++)
        log_note("| %s", lines.items[i]);
}
