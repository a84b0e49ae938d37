/* What the scheduler says of a tree of processes at one moment. It is read from /proc without
 * privilege. Times are nanoseconds. */
#ifndef FLAME_RECORD_CENSUS_H
#define FLAME_RECORD_CENSUS_H

#include <sched.h>

#include "base/procfs.h"

struct census_scope {
    pid_list roots;
    pid_t reaper;       /* whose children are the tree's orphans, or 0 */
    pid_list strangers; /* children that are no part of it */
    bool is_traced;     /* a thread that a tracer has stopped would be runnable without us */
};

struct census_thread {
    pid_t tid;
    bool is_runnable, has_exited;
    uint64_t cpu;
    uint64_t delay; /* on a run queue; a wait is added only when it ends */
    uint64_t sleeps, preemptions;
    int64_t owed, backlog; /* kept by `record/waiting.h` */
};

struct census_process {
    pid_t pid, parent;
    bool is_runnable, has_execed;
    bool is_crowd; /* it has so many threads that only the busy ones and a few others were read */
    size_t next_in_crowd;
    uint64_t cpu;
    uint64_t reaped_cpu, reaped_faults; /* of the children that it has waited for */
    uint64_t peak_memory;
};

struct census {
    uint64_t time;
    ARRAY(struct census_process) processes; /* sorted by id, as are the threads */
    ARRAY(struct census_thread) threads;
    bool is_runnable; /* some thread was */
    cpu_set_t cpus;   /* that the runnable threads may use */
};

/* `before` is the last census, or a zeroed one. */
struct census census_take(const struct census_scope *scope, const struct census *before);
void census_deinit(struct census *census);

/* Null for one that is not in it. */
struct census_thread *census_find_thread(const struct census *census, pid_t tid);
const struct census_process *census_find_process(const struct census *census, pid_t pid);

/* The two clocks of a thread of the calling process; zero where they cannot be read. */
struct census_thread census_own_thread(pid_t tid);

#endif
