/* What is left to do of a system call that returned after part of its work.
 *
 * It knows each call that the kernel ends early when a signal is pending and that would otherwise
 * have gone on. A call that may return less anyway, such as a read of a pipe, has no remainder. */
#ifndef FLAME_PTRACE_REMAINDER_H
#define FLAME_PTRACE_REMAINDER_H

#include "ptrace/task.h"

/* Changes `call`, which has so far returned `done` bytes, messages or events, into the call that
 * does the next part. False if nothing is left. The thread is stopped, and its stack below `sp` may
 * be written. */
bool syscall_remainder(const struct proc_task *task, uint64_t sp, struct system_call *call,
                       uint64_t done);

#endif
