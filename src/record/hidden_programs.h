/* The kernel drops the perf events of a process that starts a program which its user may not look
 * into, and reports that as the process's exit. */
#ifndef FLAME_RECORD_HIDDEN_PROGRAMS_H
#define FLAME_RECORD_HIDDEN_PROGRAMS_H

#include "sample/event.h"

/* Null if the process of this fresh EVENT_EXIT has really ended. Otherwise it is a note that says
 * why the process is hidden, which the caller frees. */
char *hidden_program_explain(const struct event *exit);

#endif
