#include "base/arena.h"

#include <string.h>

#include "base/memory.h"

enum { SMALLEST_BLOCK = 4096, LARGEST_BLOCK = 1 << 20, ALIGNMENT = 8 };

struct arena_block {
    struct arena_block *previous;
    size_t size;
    char bytes[];
};

void arena_deinit(struct arena *arena)
{
    while (arena->block) {
        struct arena_block *block = arena->block;
        arena->block = block->previous;
        free(block);
    }
    *arena = (struct arena){0};
}

void *arena_allocate(struct arena *arena, size_t size)
{
    size = roundup(size, ALIGNMENT);
    if (!arena->block || size > arena->block->size - arena->used) {
        size_t block_size = MAX(size, MIN(arena->bytes + SMALLEST_BLOCK, LARGEST_BLOCK));
        struct arena_block *block = xmalloc(sizeof *block + block_size);
        block->previous = arena->block;
        block->size = block_size;
        *arena = (struct arena){.block = block, .bytes = arena->bytes + block_size};
    }
    void *allocation = arena->block->bytes + arena->used;
    arena->used += size;
    return allocation;
}

char *arena_copy_text(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_allocate(arena, length + 1);
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}
