/* The tracer finds threads in /proc by the ids that ptrace gives it. After `unshare --pid --fork`,
 * /proc still shows the outer namespace, in which those ids are other processes'. */
#ifndef FLAME_PTRACE_PROC_MOUNT_H
#define FLAME_PTRACE_PROC_MOUNT_H

#include <stdbool.h>

/* Returns whether /proc now shows our own pid namespace to the calling thread. If it did not, this
 * mounts one that no other thread or process sees, and that goes when the thread ends. */
bool proc_mount_ensure(void);

#endif
