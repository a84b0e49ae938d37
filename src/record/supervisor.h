/* The process that the caller sees. It does nothing that can crash: it acts on signals as
 * `record/signals.h` lays down, keeps the time limit, and waits. As a subreaper it inherits the
 * command when the recorder ends, in order or not, and so learns its status. */
#ifndef FLAME_RECORD_SUPERVISOR_H
#define FLAME_RECORD_SUPERVISOR_H

#include "record/control.h"

/* As record_run(), for a command that runs as we are. Under --root, `relay` is a socket that brings
 * each `struct received_signal` of the caller's; else it is -1. */
struct error *supervisor_run(const struct record_options *options, int relay,
                             struct record_result *result);

/* Makes input on a socket, or its end, wake signal_reader_wait(). */
void supervisor_wake_on_input(int socket);

#endif
