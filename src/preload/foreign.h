/* What the library takes from elsewhere. No name has a version, so any glibc has them. */
#ifndef FLAME_PRELOAD_FOREIGN_H
#define FLAME_PRELOAD_FOREIGN_H

#include "preload/process.h"

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-*) */
extern void *__libc_stack_end __attribute__((visibility("default"))); /* the loader's */
extern char **__environ __attribute__((weak));
int __register_atfork(void (*before)(void), void (*parent)(void), void (*child)(void), void *owner)
    __attribute__((weak));

/* The linker's. */
extern struct next_function __start_next_functions[] __attribute__((visibility("hidden")));
extern struct next_function __stop_next_functions[] __attribute__((visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier, readability-*) */

/* Compilers call this to clear a structure. Ours is hidden, so the program keeps its own. */
void *memset(void *start, int value, size_t size);

#endif
