/* The memory that the supervisor, the recorder and, until its exec, the command share. It
 * outlives a crash of the recorder. All their state is here: a process that changes it wakes the
 * other with SIGCHLD. */
#ifndef FLAME_RECORD_CONTROL_H
#define FLAME_RECORD_CONTROL_H

#include <stdatomic.h>

#include "base/clock.h"
#include "record/recent_exits.h"
#include "record/record.h"
#include "record/signals.h"

enum { LONGEST_RECORDER_ERROR = 1024 };

struct control {
    /* Set by the supervisor. */
    pid_t supervisor;
    pid_t job_process; /* that stops when the command does */
    _Atomic pid_t signal_probe;
    struct inherited_signals signals;
    _Atomic uint64_t timeout_time; /* NEVER for none, and once it has been acted on */
    _Atomic bool timed_out;
    _Atomic int stop_signal;      /* 0 again once the command has shown that it carries on */
    _Atomic bool has_deadline;    /* for the command or the profile, so we must not be stopped */
    _Atomic bool should_finish;   /* the profile is due, though the command still runs */
    pid_list earlier_descendants; /* borrowed from the supervisor's signal reader */
    _Atomic uint64_t orphans_cpu, orphans_peak_memory; /* of those that it has reaped */
    _Atomic unsigned reaping; /* counts up before and after, so it is odd meanwhile */

    /* Set by the recorder, which never reaps the command: the supervisor inherits it. */
    _Atomic pid_t command;
    _Atomic bool started;   /* the command was released, or the attach succeeded */
    _Atomic int suspension; /* a signal for the supervisor to stop itself with */
    _Atomic bool profile_written;
    _Atomic bool ended_in_order;
    char error[LONGEST_RECORDER_ERROR];
    char rescued_path[PATH_MAX];
    struct usage usage;
    struct recent_exits recent_exits;

    /* Set by the command before its exec: what the kernel will count as its own, but is ours. */
    _Atomic uint64_t launch_cpu, launch_memory;

    /* Set by the command, when it cannot be run: an errno. */
    _Atomic int directory_error, exec_error;
};

static inline void control_wake(pid_t process)
{
    kill(process, SIGCHLD);
}

/* The clock of --timeout starts here, since the supervisor may be stopped before it next wakes. */
static inline void control_start(struct control *control, const struct record_options *options)
{
    if (options->timeout)
        control->timeout_time = clock_now() + options->timeout;
    control->started = true;
    control_wake(control->supervisor);
}

#endif
