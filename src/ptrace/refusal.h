/* Why ptrace failed. A container's filter, Yama and another tracer all give EPERM. */
#ifndef FLAME_PTRACE_REFUSAL_H
#define FLAME_PTRACE_REFUSAL_H

#include <sys/types.h>

#include "sample/refusal.h"

/* Whether a seccomp filter or a sandbox refuses the system call itself. */
bool ptrace_call_is_blocked(void);

/* `code` is the errno of a failure to seize `tid`, which is alive. */
struct refusal ptrace_refusal_diagnose(int code, pid_t tid);

#endif
