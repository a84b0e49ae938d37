#include "base/table.h"

void hash_index_grow(struct hash_index *index, size_t least_capacity)
{
    if (index->capacity > UINT32_MAX)
        memory_exhausted();
    size_t capacity = MAX(MAX(index->capacity * 2, least_capacity), 16);
    struct hash_slot *slots = xcalloc(capacity, sizeof *slots);
    for (size_t i = 0; i < index->capacity; i++) {
        if (!index->slots[i].id_plus_one)
            continue;
        size_t position = index->slots[i].hash;
        while (slots[position & (capacity - 1)].id_plus_one)
            position++;
        slots[position & (capacity - 1)] = index->slots[i];
    }
    free(index->slots);
    *index = (struct hash_index){slots, capacity, index->unindexed};
}

void hash_index_prefetch(const struct hash_index *index, uint32_t hash)
{
    if (index->capacity)
        __builtin_prefetch(&index->slots[hash & (index->capacity - 1)]);
}
