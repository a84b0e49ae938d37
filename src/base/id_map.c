#include "base/id_map.h"

#include "base/hash.h"
#include "base/memory.h"

void id_map_deinit(struct id_map *map)
{
    free(map->slots);
    *map = (struct id_map){0};
}

static struct id_map_slot *find_slot(const struct id_map *map, uint64_t key)
{
    for (size_t position = hash_mix(0, key);; position++) {
        struct id_map_slot *slot = &map->slots[position & (map->capacity - 1)];
        if (!slot->value || slot->key == key)
            return slot;
    }
}

void *id_map_get(const struct id_map *map, uint64_t key)
{
    return map->count ? find_slot(map, key)->value : NULL;
}

static void grow(struct id_map *map)
{
    struct id_map old = *map;
    map->capacity = MAX(old.capacity * 2, 16);
    map->slots = xcalloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *find_slot(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void *id_map_put(struct id_map *map, uint64_t key, void *value)
{
    if (map->count >= map->capacity / 2)
        grow(map);
    struct id_map_slot *slot = find_slot(map, key);
    void *previous = slot->value;
    map->count += !previous;
    *slot = (struct id_map_slot){key, value};
    return previous;
}

void *id_map_remove(struct id_map *map, uint64_t key)
{
    if (!id_map_get(map, key))
        return NULL;
    struct id_map_slot *slot = find_slot(map, key);
    void *removed = TAKE(slot->value);
    map->count--;
    /* The gap would hide the entries that probed past it, so they are placed again. */
    for (size_t position = (size_t)(slot - map->slots) + 1;; position++) {
        slot = &map->slots[position & (map->capacity - 1)];
        if (!slot->value)
            return removed;
        struct id_map_slot moved = *slot;
        slot->value = NULL;
        *find_slot(map, moved.key) = moved;
    }
}
