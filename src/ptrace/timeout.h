/* The time limit of a system call, which must not start again when we restart the call. Calls that
 * the kernel restarts for the right time by itself, such as poll() and nanosleep(), have none here.
 */
#ifndef FLAME_PTRACE_TIMEOUT_H
#define FLAME_PTRACE_TIMEOUT_H

#include "ptrace/task.h"

struct syscall_timeout {
    uint64_t length; /* or NEVER */
    /* For a limit that is an option of a socket, which no argument can shorten: what the call
     * returns when the time is up. Otherwise 0. */
    int64_t socket_result;
};

bool syscall_has_timeout_argument(const struct system_call *call);
struct syscall_timeout syscall_timeout(const struct proc_task *task,
                                       const struct system_call *call);

/* Makes a call with such an argument end at `deadline`. The thread is stopped, and its stack below
 * `sp` may be written. */
void syscall_set_deadline(const struct proc_task *task, uint64_t sp, struct system_call *call,
                          uint64_t deadline);

#endif
