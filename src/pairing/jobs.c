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
#include "record/pid_namespace.h"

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

/* The jobs that finished early, and the process that must wait for them. */
static struct job_group unfinished;
static pid_t parent_of_unfinished;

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

static void finish_early(void *context, const struct record_result *result)
{
    struct job *job = context;
    job->result = *result;
    job->finished_early = true;
    control_wake(getppid());
}

static _Noreturn void become_job(struct job_group *group, size_t index)
{
    struct job *job = &group->jobs[index];
    job->options.exit_with_parent = true;
    job->options.job_process = getppid();
    job->options.on_early_finish = finish_early;
    job->options.context = job;
    redirect(job, group->children[index].output);
    close(group->start[1]);
    close(group->ready[1]);
    wait_until_closed(group->start[0]);

    struct record_result result;
    struct error *error = record_run(&job->options, &result);
    if (!job->finished_early)
        job->result = result;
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

/* Returns whether any job is still without its result. */
static bool reap(struct job_group *group)
{
    bool is_any_left = false;
    for (size_t i = 0; i < group->count; i++) {
        struct child *child = &group->children[i];
        siginfo_t ending = {0};
        if (!child->pid)
            continue;
        if (!waitid(P_PID, (id_t)child->pid, &ending, WEXITED | WNOHANG) && !ending.si_pid) {
            is_any_left |= !group->jobs[i].finished_early;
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

static void pass_on_signals(struct job_group *group, struct signal_reader *reader, bool at_once,
                            int *signal)
{
    for (struct received_signal received; signal_reader_next(reader, at_once, &received);) {
        if (!*signal && signal_asks_to_stop(received))
            *signal = received.number;
        if (!received.was_sent_to_group)
            signal_children(group, received.number);
    }
}

static void wait_for_children(struct job_group *group, struct signal_reader *reader, int *signal)
{
    while (reap(group)) {
        signal_reader_wait(reader, clock_now() + SECOND);
        pass_on_signals(group, reader, false, signal);
        drop_old_output(group);
    }
    signal_reader_wait(reader, 0);
    pass_on_signals(group, reader, true, signal);
}

static void wait_for_unfinished(void)
{
    if (getpid() != parent_of_unfinished)
        return;
    AUTO(signal_reader_deinit) struct signal_reader reader;
    signal_reader_init(&reader, false);
    signal_reader_start_probe(&reader);
    wait_for_children(&unfinished, &reader, &(int){0});
}

static void put_off_waiting(const struct job_group *group)
{
    static struct job without_results[MOST_JOBS];
    unfinished.jobs = without_results;
    for (size_t i = 0; i < group->count && unfinished.count < MOST_JOBS; i++)
        if (group->children[i].pid)
            unfinished.children[unfinished.count++] = (struct child){group->children[i].pid, -1};
    if (unfinished.count && !parent_of_unfinished) {
        parent_of_unfinished = getpid();
        atexit(wait_for_unfinished);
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
    signals_block();
    TRY(pid_namespace_set_aside());
    AUTO(signal_reader_deinit) struct signal_reader reader;
    signal_reader_init(&reader, false);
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
    signal_reader_start_probe(&reader);
    /* Checked after the forks, because a child that is forked after Ctrl+C does not get that
     * signal itself. */
    *signal = *signal ?: signals_take_stop_request();
    if (error || *signal)
        signal_children(&group, SIGKILL);
    for (size_t end = 0; end < 2; end++) {
        close_descriptor(&group.ready[end]);
        close_descriptor(&group.start[end]);
    }
    bool has_started = !error && !*signal;
    wait_for_children(&group, &reader, signal);
    put_off_waiting(&group);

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
