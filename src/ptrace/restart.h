/* Hides from a thread that tracing cut one of its system calls short.
 *
 * Being stopped for a sample wakes a thread as a signal would, and so does a signal that it
 * ignores. The kernel restarts most calls by itself. The others fail with EINTR, or return when
 * they have moved part of their data. Then we send the thread back to make the call again, for what
 * is left of its time or its data, and at the end give it the registers and the result that the
 * whole call would have.
 *
 * Stopping only threads that are outside the kernel would not do instead. /proc does not say
 * whether a running thread is in a call, and ignored signals wake a traced thread whatever we do.
 */
#ifndef FLAME_PTRACE_RESTART_H
#define FLAME_PTRACE_RESTART_H

#include "ptrace/timeout.h"

/* Unless it is RESTART_IDLE, resume the thread with PTRACE_SYSCALL. */
enum restart_state { RESTART_IDLE, RESTART_REWOUND, RESTART_IN_CALL };

/* Zeroed, it is idle. */
struct syscall_restart {
    enum restart_state state;
    struct ptrace_registers interrupted; /* as the thread's own call left them */
    struct system_call call;
    int64_t result; /* so far: a count, or -EINTR */
    struct syscall_timeout timeout;
    uint64_t since; /* when that began to run */
};

/* At a stop that an untraced thread would have slept through. `asleep_in` is the call that it was
 * seen blocked in, at `since`, or null. */
void restart_begin(struct syscall_restart *restart, const struct proc_task *task,
                   const struct ptrace_registers *registers, const struct system_call *asleep_in,
                   uint64_t since);
/* At a stop on entering or leaving a system call. `was_interrupted`: we had asked for a stop. */
void restart_step(struct syscall_restart *restart, struct proc_task *task,
                  const struct ptrace_registers *registers, bool was_interrupted);
/* Whether a socket's time limit has passed. Interrupting the thread then ends its call. */
bool restart_is_overdue(const struct syscall_restart *restart, uint64_t now);
/* For a real signal, which does cut the call short. */
void restart_cancel(struct syscall_restart *restart, const struct proc_task *task);
/* Before detaching: leaves a stopped thread in a state that needs nothing more from us. */
void restart_finish(struct syscall_restart *restart, const struct proc_task *task);

#endif
