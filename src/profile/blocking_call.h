/* Every wait ends in the kernel's `schedule`, which tells a reader nothing. */
#ifndef FLAME_PROFILE_BLOCKING_CALL_H
#define FLAME_PROFILE_BLOCKING_CALL_H

#include "profile/call_tree.h"

/* The caller of `leaf` that a wait is best known by: the function of the C library that the program
 * called, such as `pthread_mutex_lock`, or else the last one before the kernel. In a kernel thread
 * it is the one that called the scheduler. The tree is not reversed. */
call_id blocking_call_of(const struct call_tree *tree, call_id leaf);

#endif
