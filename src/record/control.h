/* The page of memory that the supervisor, the recorder and, until its exec, the command share. It
 * outlives a crash of the recorder. SIGCHLD is the doorbell: it means "look again", in both
 * directions, and the state is all here. */
#ifndef FLAME_RECORD_CONTROL_H
#define FLAME_RECORD_CONTROL_H

#include <signal.h>
#include <stdatomic.h>

#include "record/record.h"

enum { LONGEST_RECORDER_ERROR = 1024 };

/* What the command must find as our caller left it. */
struct inherited_signals {
    sigset_t mask;
    struct sigaction child_action;
};

struct control {
    /* Set by the supervisor. */
    pid_t supervisor;
    struct inherited_signals signals;
    _Atomic bool timed_out;
    _Atomic int stop_signal;
    pid_list bystanders; /* its descendants from before, such as an earlier command's daemons */
    _Atomic uint64_t orphans_cpu, orphans_peak_memory; /* of those that it has reaped */
    _Atomic unsigned reaping; /* counts up before and after, so it is odd meanwhile */

    /* Set by the recorder, which never reaps the command: the supervisor inherits it. */
    _Atomic pid_t command;
    _Atomic bool started; /* the command was let go, or the attach succeeded */
    _Atomic bool profile_written;
    _Atomic bool ended_in_order;
    char error[LONGEST_RECORDER_ERROR];
    char rescued_path[PATH_MAX];
    struct usage usage;

    /* Set by the command before its exec: what the kernel will count as its own, but is ours. */
    _Atomic uint64_t launch_cpu, launch_memory;

    /* Set by the command, when it cannot be run: an errno. */
    _Atomic int directory_error, exec_error;
};

static inline bool control_is_bystander(const struct control *control, pid_t pid)
{
    array_for_each (bystander, &control->bystanders)
        if (*bystander == pid)
            return true;
    return false;
}

#endif
