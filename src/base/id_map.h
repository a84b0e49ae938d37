/* A map from integers to non-null pointers, with removal, for things that come and go, such as
 * processes. It does not own the values. A zeroed map is empty. To visit every value, walk `slots`
 * up to `capacity`, skip null values, and change nothing meanwhile. */
#ifndef FLAME_BASE_ID_MAP_H
#define FLAME_BASE_ID_MAP_H

#include <stddef.h>
#include <stdint.h>

struct id_map {
    struct id_map_slot {
        uint64_t key;
        void *value;
    } * slots;
    size_t count, capacity;
};

void id_map_deinit(struct id_map *map);

void *id_map_get(const struct id_map *map, uint64_t key);
/* These two return the value that was there, or null. */
void *id_map_put(struct id_map *map, uint64_t key, void *value);
void *id_map_remove(struct id_map *map, uint64_t key);

#endif
