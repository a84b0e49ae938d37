/* The process that the caller sees. It does nothing that can crash: it passes signals on, keeps the
 * time limit, and waits. As a subreaper it inherits the command when the recorder ends, in order or
 * not, and so learns its status. */
#ifndef FLAME_RECORD_SUPERVISOR_H
#define FLAME_RECORD_SUPERVISOR_H

#include <signal.h>

#include "record/record.h"

/* As record_run(), for a command that runs as we are. */
struct error *supervisor_run(const struct record_options *options, struct record_result *result);

/* The signals that are passed on to the command. */
void supervisor_signals(sigset_t *signals);

#endif
