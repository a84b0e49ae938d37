/* Remembers the size of each live block and whether it was sampled, beside the heap, so that the
 * program's blocks keep their sizes and places. Every 16 bytes of address space have one byte. A
 * block that is too large for its first byte covers at least eight, and uses those.
 *
 * Only the thread that owns a block touches its bytes, so there is no lock. A forked child inherits
 * none of this. */
#ifndef FLAME_PRELOAD_SHADOW_H
#define FLAME_PRELOAD_SHADOW_H

#include <stdatomic.h>

#include "preload/system.h"

enum {
    SHADOW_CHUNK_BITS = 24,
    SHADOW_TABLE_BITS = 12,
    SHADOW_TABLE_SIZE = 1 << SHADOW_TABLE_BITS,
    SHADOW_PAGE_BITS = 12,
    SHADOW_LARGE = 0x7f, /* smaller values are the size plus one; 0 is no block */
    SHADOW_SAMPLED = 0x80,
};

struct shadow_chunk {
    _Atomic uint64_t number; /* plus one, so that it is of no address once it has been wiped */
    uint8_t mapped_pages[1 << (SHADOW_CHUNK_BITS - SHADOW_PAGE_BITS)];
    /* The second is for blocks at odd multiples of 8, which glibc never makes. */
    uint8_t blocks[2][(1 << (SHADOW_CHUNK_BITS - 4)) + sizeof(uint64_t)];
};

struct shadow_table {
    void *_Atomic entries[SHADOW_TABLE_SIZE]; /* tables in the root, and chunks in those */
};

struct shadow_block {
    uint64_t size;
    bool is_known, is_sampled;
};

typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));

/* Null if there is no memory. */
struct shadow_chunk *shadow_add_chunk(struct shadow_table *root, uintptr_t address);

/* Marks or clears whole pages as counted mappings. Returns the bytes whose mark has changed. */
uint64_t shadow_mark_pages(struct shadow_table *root, uintptr_t start, size_t size, bool is_mapped);

static inline struct shadow_chunk *shadow_find_chunk(struct shadow_table *root, uintptr_t address)
{
    uintptr_t chunk = address >> SHADOW_CHUNK_BITS;
    struct shadow_table *table = atomic_load_explicit(
        &root->entries[chunk / SHADOW_TABLE_SIZE % SHADOW_TABLE_SIZE], memory_order_relaxed);
    return table ? atomic_load_explicit(&table->entries[chunk % SHADOW_TABLE_SIZE],
                                        memory_order_relaxed)
                 : NULL;
}

static inline bool shadow_chunk_covers(const struct shadow_chunk *chunk, uintptr_t address)
{
    return atomic_load_explicit(&chunk->number, memory_order_relaxed) ==
           (address >> SHADOW_CHUNK_BITS) + 1;
}

static inline uint8_t *shadow_place(struct shadow_chunk *chunk, uintptr_t address)
{
    return &chunk->blocks[address >> 3 & 1][address % (1 << SHADOW_CHUNK_BITS) >> 4];
}

static inline void shadow_put(uint8_t *place, uint64_t size, bool is_sampled)
{
    uint8_t flag = is_sampled ? SHADOW_SAMPLED : 0;
    if (size + 1 < SHADOW_LARGE)
        *place = (uint8_t)(size + 1) | flag;
    else
        *(unaligned_word *)place = size << 8 | SHADOW_LARGE | flag;
}

static inline struct shadow_block shadow_take(uint8_t *place)
{
    uint8_t first = *place;
    struct shadow_block block = {(first & SHADOW_LARGE) - 1U, first != 0, first & SHADOW_SAMPLED};
    if ((first & SHADOW_LARGE) == SHADOW_LARGE) {
        block.size = *(unaligned_word *)place >> 8;
        *(unaligned_word *)place = 0;
    } else {
        *place = 0;
    }
    return block;
}

#endif
