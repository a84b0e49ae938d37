/* Kernel frames, known by the names of the kernel's entry points, since text inputs seldom mark
 * them. */
#ifndef FLAME_COMPARE_KERNEL_H
#define FLAME_COMPARE_KERNEL_H

#include "compare/paths.h"

/* Gives kernel frames their kind. Interrupts become part of what they interrupted: they are the
 * machine's doing, and no change of the program explains them. */
void paths_find_kernel(struct paths *paths);

#endif
