/* Names of the running kernel's functions. The kernel takes tens of milliseconds to print them all
 * in /proc/kallsyms, so it is asked for single addresses where it allows that (kernel_lookup.h).
 * Elsewhere no more of the list is read than the questions so far have needed.
 *
 * The kernel's place in memory is a secret, drawn at boot. An offset from the start of its code
 * tells nothing of it, and means the same after the next boot. */
#ifndef FLAME_SYMBOL_KALLSYMS_H
#define FLAME_SYMBOL_KALLSYMS_H

#include <stdbool.h>
#include <stdint.h>

struct kallsyms;

/* A descriptor of the lookup program or of /proc/kallsyms, or -1. It keeps the caller's privilege
 * when it is passed to another process. */
int kallsyms_open(void);

/* Borrows such a descriptor, or opens its own for -1. */
struct kallsyms *kallsyms_create(int fd);
void kallsyms_destroy(struct kallsyms *kallsyms);

/* Whether we may see the kernel's addresses. Otherwise nothing below finds anything. */
bool kallsyms_is_readable(const struct kallsyms *kallsyms);

/* False for code outside the kernel's own image: modules and BPF programs. */
bool kallsyms_offset_of(const struct kallsyms *kallsyms, uint64_t runtime_address,
                        uint64_t *offset);

/* Reads on until the kernel's own functions are known (true) or the deadline passes. */
bool kallsyms_read_text(struct kallsyms *kallsyms, uint64_t deadline);

/* These read what they need, and return null where there is no name. A name is valid until the next
 * call. */
const char *kallsyms_find_offset(struct kallsyms *kallsyms, uint64_t offset);
const char *kallsyms_find_address(struct kallsyms *kallsyms, uint64_t runtime_address);

#endif
