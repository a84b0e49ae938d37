/* One traced thread: when to stop it, and what events to make of a stop. */
#ifndef FLAME_PTRACE_TRACEE_H
#define FLAME_PTRACE_TRACEE_H

#include "base/id_map.h"
#include "ptrace/accounting.h"
#include "ptrace/capture.h"
#include "ptrace/queue.h"
#include "ptrace/restart.h"
#include "sample/interpreter.h"

/* All the traced threads. */
struct tracees {
    const struct sampler_options *options;
    struct event_queue *queue;
    uint32_t cpu_metric, off_cpu_metric; /* as the sampler declared them */
    struct shared_account shared_account;
    struct id_map threads, processes;
    struct capture capture;

    struct interpreter *interpreter; /* or null */
    bool is_selective;               /* see ptrace_sampler_start_selective() */
    bool has_noted_runtime;
    uint64_t unread_stacks; /* that were queued without their interpreted frames */
};

struct traced_process {
    pid_t pid;
    size_t thread_count;
    bool is_synthesized; /* a process or thread that is never sampled makes no events */
    struct known_memory memory;
    struct interpreted_process *interpreted; /* or null */
};

/* The stack that we have interrupted a thread for. */
enum wanted_stack { WANT_NOTHING, WANT_RUNNING, WANT_SLEEPING };

struct tracee {
    struct proc_task task;
    struct traced_process *process;
    bool is_before_exec; /* the command, before its exec */
    bool is_synthesized;
    bool is_renamed; /* since its last event */
    uint64_t stack_top;

    struct thread_status status; /* at the last poll */
    struct thread_clocks seen;   /* at the last poll or stop */
    unsigned ticks_to_skip;
    uint64_t last_capture_cost; /* our CPU time */
    enum wanted_stack wanted;
    uint64_t polled_at;
    unsigned wary_stops; /* for so many more, only a thread that was on a CPU gives a sample */
    bool may_be_waking;  /* runnable, but not because it was preempted */

    struct blocked_at blocked_at;
    uint64_t asleep_since;    /* when it was seen at `blocked_at`; 0 if it has moved on */
    bool is_waiting;          /* EVENT_WAIT has gone out, and EVENT_RESUME has not */
    bool is_restarting_sleep; /* we woke it, so its next run is not the end of its sleep */

    unsigned failed_reads;  /* of interpreted frames, in a row */
    unsigned native_stacks; /* while it has never had an interpreted frame */
    bool has_been_interpreted;
    uint64_t left_until; /* when selective: it is the other sampler's until then; or 0 */

    struct thread_account account;
    struct syscall_restart restart;
};

/* Null if the thread has gone. */
struct tracee *tracees_add(struct tracees *tracees, pid_t tid);
void tracees_remove(struct tracees *tracees, struct tracee *tracee);
/* Removes them all. */
void tracees_clear(struct tracees *tracees);

/* The interpreter's view of the process, if this mapping is its runtime. */
struct interpreted_process *tracees_open_runtime(struct tracees *tracees, const struct event *map);
void tracees_note(struct tracees *tracees, const char *format, ...) PRINTF_LIKE(2);

/* The thread that was `former_tid` has replaced its process, whose id it now bears. */
struct tracee *tracees_exec(struct tracees *tracees, pid_t pid, pid_t former_tid);

/* Interrupts the thread if it is running, or, for --off-cpu, has begun a new sleep. */
void tracee_poll(struct tracees *tracees, struct tracee *tracee, uint64_t now);

/* At any stop, first: the call that the thread has just been woken from, if we saw it there. */
const struct system_call *tracee_woken_from(struct tracee *tracee,
                                            const struct ptrace_registers *registers);
/* At any stop, then: queues the stack that was wanted, if one was. */
void tracee_take_stack(struct tracees *tracees, struct tracee *tracee,
                       const struct ptrace_registers *registers);

#endif
