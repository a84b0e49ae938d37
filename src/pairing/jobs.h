/* Runs one command, or two at once, each under a record_run() in a process of its own. All stay in
 * our session and cgroup, so the scheduler gives them equal shares. A signal that was sent to us
 * alone is passed on to those processes, which follow `record/signals.h` in turn. */
#ifndef FLAME_PAIRING_JOBS_H
#define FLAME_PAIRING_JOBS_H

#include "record/control.h"

enum { MOST_JOBS = 2 };

struct job {
    struct record_options options;
    bool keeps_stdin; /* else it reads /dev/null */
    int stdout_fd;
    /* Both output streams go to `tail` instead, and what the command leaves running is ended. */
    bool is_repetition;

    struct record_result result;
    _Atomic bool finished_early; /* the result stands, but the command outlives a SIGTERM */
    char failure[LONGEST_RECORDER_ERROR]; /* record_run()'s error, or empty */
    char tail[2048];
};

/* Starts the jobs at the same moment, the first very slightly ahead, and waits for all. `*signal`
 * is set by one that asks us to stop; if that came beforehand, nothing runs. A job that has
 * finished early is waited for only when this process exits, so that the outputs come first. */
struct error *jobs_run(struct job *jobs, size_t count, int *signal);

/* Logs the last lines that a repetition printed. */
void job_log_tail(const struct job *job);

#endif
