/* A bump allocator for many small things that are freed together. Allocations never move, and a
 * zeroed arena is empty. */
#ifndef FLAME_BASE_ARENA_H
#define FLAME_BASE_ARENA_H

#include <stddef.h>

struct arena {
    struct arena_block *block;
    size_t used;  /* of the newest block */
    size_t bytes; /* taken from the heap in all */
};

void arena_deinit(struct arena *arena);

/* Uninitialised, and aligned to eight bytes. */
void *arena_allocate(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* A NUL-terminated copy. */
char *arena_copy_text(struct arena *arena, const char *text, size_t length);

#endif
