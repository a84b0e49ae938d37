/* Starts the command as the recorder's child, and holds it before its exec until sampling is ready.
 */
#ifndef FLAME_RECORD_LAUNCH_H
#define FLAME_RECORD_LAUNCH_H

#include <sys/resource.h>

#include "record/control.h"

/* Sets `control->command`. Closing `*gate` without launch_release() ends the child unrun. */
struct error *launch_hold(const struct record_options *options, struct control *control, int *gate);
void launch_release(int *gate);

/* Whether the command has ended, without reaping it. `usage` covers the descendants it waited for.
 */
bool launch_has_ended(pid_t command, int *status, struct rusage *usage);

/* A status as a shell gives it. */
int launch_status(const siginfo_t *ending);

/* Why the command could not be run, or null if it could. */
struct error *launch_failure(const struct record_options *options, const struct control *control);

#endif
