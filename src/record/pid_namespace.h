/* After `unshare --pid` without `--fork`, the caller's next child is the first process of a new
 * namespace, which dies with it. That child must be the command's, not one of ours. */
#ifndef FLAME_RECORD_PID_NAMESPACE_H
#define FLAME_RECORD_PID_NAMESPACE_H

#include "base/error.h"

/* Makes our children start in our own namespace. Call it before the first fork. */
struct error *pid_namespace_set_aside(void);

/* In the command, before its exec: its children start where the caller's would have. */
void pid_namespace_restore(void);

#endif
