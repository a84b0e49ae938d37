/* What the scheduler says of a tree of processes at one moment. It is read from /proc without
 * privilege. Times are nanoseconds. */
#ifndef FLAME_RECORD_TASK_SNAPSHOT_H
#define FLAME_RECORD_TASK_SNAPSHOT_H

#include <sched.h>

#include "base/procfs.h"

struct task_snapshot_scope {
    pid_list roots;
    pid_t reaper;      /* whose children are the tree's orphans, or 0 */
    pid_list excluded; /* children that are no part of it */
    bool is_traced;    /* a thread that a tracer has stopped would be runnable without us */
};

struct thread_snapshot {
    pid_t tid;
    bool is_runnable, has_exited;
    uint64_t cpu;
    uint64_t delay; /* on a run queue; a wait is added only when it ends */
    uint64_t sleeps, preemptions;
    int64_t unreported, backlog; /* kept by `record/waiting.h` */
};

struct process_snapshot {
    pid_t pid, parent;
    bool is_runnable, has_execed;
    bool is_partial; /* it has so many threads that only the busy ones and a few others were read */
    size_t next_to_read;
    uint64_t cpu;
    uint64_t reaped_cpu, reaped_faults; /* of the children that it has waited for */
    uint64_t peak_memory;
};

struct task_snapshot {
    uint64_t time;
    ARRAY(struct process_snapshot) processes; /* sorted by id, as are the threads */
    ARRAY(struct thread_snapshot) threads;
    bool is_runnable; /* some thread was */
    cpu_set_t cpus;   /* that the runnable threads may use */
};

/* `before` is the last snapshot, or a zeroed one. */
struct task_snapshot task_snapshot_take(const struct task_snapshot_scope *scope,
                                        const struct task_snapshot *before);
void task_snapshot_deinit(struct task_snapshot *snapshot);

/* Null for one that is not in it. */
struct thread_snapshot *task_snapshot_find_thread(const struct task_snapshot *snapshot, pid_t tid);
const struct process_snapshot *task_snapshot_find_process(const struct task_snapshot *snapshot,
                                                          pid_t pid);

/* The two clocks of a thread of the calling process; zero where they cannot be read. */
struct thread_snapshot task_snapshot_own_thread(pid_t tid);

#endif
