#include "symbol/range_map.h"

void range_map_deinit(struct range_map *map)
{
    free(map->items);
    *map = (struct range_map){0};
}

void range_map_add(struct range_map *map, uint64_t start, uint64_t end, uint64_t value)
{
    if (start < end)
        array_push(map, {start, end, value});
}

static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left;
    const struct range *b = right;
    return COMPARE(a->start, b->start) ?: COMPARE(b->end, a->end) ?: COMPARE(a->value, b->value);
}

/* Of the first `count` ranges, 1 + the index of the last that ends after `point`; or 0. */
static size_t last_ending_after(const struct range_map *map, size_t count, uint64_t point)
{
    while (count && map->items[count - 1].end <= point)
        count = map->items[count - 1].outlasted_by;
    return count;
}

static void sort(struct range_map *map)
{
    array_sort(map, compare_ranges);
    for (size_t i = 0; i < map->count; i++)
        map->items[i].outlasted_by = last_ending_after(map, i, map->items[i].end);
    map->sorted_count = map->count;
}

const struct range *range_map_find(struct range_map *map, uint64_t point)
{
    if (map->sorted_count != map->count)
        sort(map);
    size_t found = last_ending_after(map, ARRAY_COUNT_UP_TO(map, start, point), point);
    return found ? &map->items[found - 1] : NULL;
}
