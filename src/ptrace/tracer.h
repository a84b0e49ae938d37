/* Follows threads through their stops, forks and execs, and keeps the sampling clock.
 *
 * All of it runs on one thread, made for the purpose: when that thread ends, the kernel detaches
 * whatever it traces, without waking any of it. A stop is only peeked at, never collected, so a
 * signal that is on its way arrives even if we are killed. */
#ifndef FLAME_PTRACE_TRACER_H
#define FLAME_PTRACE_TRACER_H

#include <signal.h>

#include "ptrace/candidates.h"
#include "ptrace/conflict.h"
#include "ptrace/tracee.h"

/* Ends the tracer's wait. It needs a handler that does nothing, without SA_RESTART. */
#define TRACER_ALARM SIGALRM

struct tracer {
    struct tracees tracees;
    pid_t command; /* which is traced unless the options attach to something */
    program_table programs;
    bool has_noted[CONFLICT_COUNT]; /* one example of each will do */
    struct candidates candidates;   /* when selective */
    bool has_noted_refusal;
    _Atomic bool should_detach;
};

/* Starts tracing the command, or what the options name. A command that has another tracer is left
 * to run, with a note, and `should_detach` is set. A selective tracer starts with those
 * of the options' processes that have the interpreter. */
struct error *tracer_attach(struct tracer *tracer);

/* Samples until it should detach, the command has exited, or, unless it is selective, nothing is
 * traced any more. */
void tracer_run(struct tracer *tracer);

/* Finishes with every thread and frees what the tracer holds. The thread must end next. */
void tracer_detach(struct tracer *tracer);

#endif
