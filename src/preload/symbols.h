/* Finds functions in the loader's list of objects. Unlike dlsym() this takes no lock, allocates
 * nothing, leaves dlerror() alone, and needs no libdl under an old glibc. It is for the start of a
 * process, when the list does not change. */
#ifndef FLAME_PRELOAD_SYMBOLS_H
#define FLAME_PRELOAD_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>

struct address_range {
    uintptr_t start, size;
};

static inline bool address_range_holds(struct address_range range, const void *address)
{
    return (uintptr_t)address - range.start < range.size;
}

/* The definition that the program would get without this library, or null. */
void *symbols_find_next(const char *name);
/* Whether the program itself defines it, and so comes before this library. */
bool symbols_program_defines(const char *name);
/* A range that holds the code of the next library that defines it. Empty if there is none. */
struct address_range symbols_library_of(const char *name);

#endif
