/* Asks the kernel for the name of one address, through a BPF program that formats it with "%ps".
 * That takes microseconds, while printing all of /proc/kallsyms takes tens of milliseconds. The
 * program is attached to nothing: it runs only when asked, and goes with its descriptor. Loading it
 * needs privilege, and running it needs only the descriptor. */
#ifndef FLAME_SYMBOL_KERNEL_LOOKUP_H
#define FLAME_SYMBOL_KERNEL_LOOKUP_H

#include <stdbool.h>
#include <stdint.h>

struct kernel_lookup {
    char name[512];      /* the answer; empty where there is no function */
    uint64_t address;    /* the question, a runtime address */
    uint64_t text_start; /* part of every answer */
};

/* Returns the program's descriptor, or -1 where the kernel is too old or does not allow it. */
int kernel_lookup_load(uint64_t text_start);

/* False if the descriptor is not such a program. */
bool kernel_lookup_run(int fd, struct kernel_lookup *lookup);

#endif
