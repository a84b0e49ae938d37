/* Why ptrace failed. A container's filter, Yama and another tracer all give EPERM. */
#ifndef FLAME_PTRACE_REFUSAL_H
#define FLAME_PTRACE_REFUSAL_H

#include <sys/types.h>

#include "base/error.h"

/* Whether a seccomp filter or a sandbox refuses the system call itself. */
bool ptrace_call_is_blocked(void);

/* kernel.yama.ptrace_scope if it keeps an ordinary user from tracing `tid`, else 0. */
long ptrace_forbidding_scope(pid_t tid);

/* The cause and the remedy, for a failure to seize `tid`. */
struct error *ptrace_refusal_explain(int code, pid_t tid);

#endif
