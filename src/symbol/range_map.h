/* Finds the innermost of a set of ranges, which may nest and overlap. A zeroed map is empty. */
#ifndef FLAME_SYMBOL_RANGE_MAP_H
#define FLAME_SYMBOL_RANGE_MAP_H

#include <stdint.h>

#include "base/array.h"

/* How many items of an array that is sorted by `field` have it at or below `limit`. */
#define ARRAY_COUNT_UP_TO(array, field, limit)            \
    ({                                                    \
        size_t low = 0;                                   \
        for (size_t high = (array)->count; low < high;) { \
            size_t middle = low + (high - low) / 2;       \
            if ((array)->items[middle].field <= (limit))  \
                low = middle + 1;                         \
            else                                          \
                high = middle;                            \
        }                                                 \
        low;                                              \
    })

struct range {
    uint64_t start, end;
    uint64_t value;
    size_t outlasted_by; /* 1 + the index of the nearest earlier range that ends later, or 0 */
};

struct range_map {
    struct range *items; /* after a search: by start, then longest first, then by value */
    size_t count, capacity;
    size_t sorted_count;
};

void range_map_deinit(struct range_map *map);

/* Ignores an empty range. */
void range_map_add(struct range_map *map, uint64_t start, uint64_t end, uint64_t value);

/* Puts the items in the order above. */
void range_map_sort(struct range_map *map);

/* The last range, in the order above, that holds `point`; or null. Valid until the next addition.
 * The first search after an addition sorts the map. */
const struct range *range_map_find(struct range_map *map, uint64_t point);

#endif
