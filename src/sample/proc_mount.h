/* Threads are found in /proc by the ids that the kernel gives us. After `unshare --pid --fork`,
 * /proc still shows the outer namespace, in which those ids belong to other processes. */
#ifndef FLAME_SAMPLE_PROC_MOUNT_H
#define FLAME_SAMPLE_PROC_MOUNT_H

#include <stdbool.h>

/* Returns whether /proc now shows our own pid namespace. If it did not, this mounts one that only
 * the calling thread sees, and the threads and children that it starts from now on. */
bool proc_mount_ensure(void);

#endif
