#include "preload/shadow.h"

static void *find_or_add(void *_Atomic *entry, size_t size)
{
    void *known = *entry;
    void *added = known ? NULL : system_map(size, -1);
    if (!added)
        return known;
    if (!atomic_compare_exchange_strong(entry, &known, added)) {
        system_unmap(added, size);
        return known;
    }
    /* Not MADV_DONTFORK: a signal handler may fork while its thread is about to write here. */
    system_call(madvise, (long)added, (long)size, MADV_WIPEONFORK);
    return added;
}

struct shadow_chunk *shadow_add_chunk(struct shadow_table *root, uintptr_t address)
{
    uintptr_t chunk = address >> SHADOW_CHUNK_BITS;
    struct shadow_table *table =
        find_or_add(&root->entries[chunk / SHADOW_TABLE_SIZE % SHADOW_TABLE_SIZE], sizeof *table);
    if (!table)
        return NULL;
    struct shadow_chunk *found =
        find_or_add(&table->entries[chunk % SHADOW_TABLE_SIZE], sizeof(struct shadow_chunk));
    if (found && !shadow_chunk_covers(found, address))
        found->number = chunk + 1;
    return found;
}

uint64_t shadow_mark_pages(struct shadow_table *root, uintptr_t start, size_t size, bool is_mapped)
{
    const uintptr_t chunk_size = 1 << SHADOW_CHUNK_BITS;
    const uintptr_t page_size = 1 << SHADOW_PAGE_BITS;
    uint64_t changed = 0;
    for (uintptr_t address = start, end = start + size; address < end;) {
        struct shadow_chunk *chunk =
            is_mapped ? shadow_add_chunk(root, address) : shadow_find_chunk(root, address);
        uintptr_t chunk_end = address - address % chunk_size + chunk_size;
        for (; chunk && address < end && address < chunk_end; address += page_size) {
            uint8_t *mark = &chunk->mapped_pages[address % chunk_size / page_size];
            if (*mark != is_mapped) {
                *mark = is_mapped;
                changed += page_size;
            }
        }
        address = chunk_end;
    }
    return changed;
}
