/* The process that the caller sees. It does nothing that can crash: it passes signals on, keeps the
 * time limit, and waits. As a subreaper it inherits the command when the recorder ends, in order or
 * not, and so learns its status. */
#ifndef FLAME_RECORD_SUPERVISOR_H
#define FLAME_RECORD_SUPERVISOR_H

#include "record/control.h"

/* As record_run(), for a command that runs as we are. */
struct error *supervisor_run(const struct record_options *options, struct record_result *result);

/* The signals that are passed on to the command. */
void supervisor_signals(sigset_t *signals);
/* Blocks those and SIGCHLD for good, and returns how the caller had them before the first call. */
const struct inherited_signals *supervisor_take_signals(void);

/* The terminal signals the whole foreground group, so the command has such a signal already. */
static inline bool supervisor_is_from_terminal(int signal, int code)
{
    return code == SI_KERNEL && signal != SIGHUP;
}

#endif
