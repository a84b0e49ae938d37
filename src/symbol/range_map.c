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

static bool is_in_order(const struct range_map *map)
{
    for (size_t i = 1; i < map->count; i++)
        if (compare_ranges(&map->items[i - 1], &map->items[i]) > 0)
            return false;
    return true;
}

/* A radix sort. On the symbols of a large program it takes a fraction of qsort()'s time. */
static void sort_by_start(struct range_map *map)
{
    enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
    uint64_t differing_bits = 0;
    array_for_each (range, map)
        differing_bits |= range->start ^ map->items[0].start;
    AUTO_FREE struct range *spare = xreallocarray(NULL, map->capacity, sizeof *spare);
    for (int shift = 0; shift < 64 && differing_bits >> shift; shift += DIGIT_BITS) {
        size_t next[DIGITS + 1] = {0};
        array_for_each (range, map)
            next[(range->start >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        struct range *sorted = spare;
        array_for_each (range, map)
            sorted[next[(range->start >> shift) % DIGITS]++] = *range;
        spare = map->items;
        map->items = sorted;
    }
}

static void sort_items(struct range_map *map)
{
    enum { LEAST_FOR_RADIX_SORT = 512 };
    if (map->count < LEAST_FOR_RADIX_SORT) {
        array_sort(map, compare_ranges);
        return;
    }
    sort_by_start(map);
    for (size_t first = 0, end = 0; first < map->count; first = end) {
        while (end < map->count && map->items[end].start == map->items[first].start)
            end++;
        if (end - first > 1)
            qsort(&map->items[first], end - first, sizeof *map->items, compare_ranges);
    }
}

void range_map_sort(struct range_map *map)
{
    if (!is_in_order(map))
        sort_items(map);
    for (size_t i = 0; i < map->count; i++)
        map->items[i].outlasted_by = last_ending_after(map, i, map->items[i].end);
    map->sorted_count = map->count;
}

const struct range *range_map_find(struct range_map *map, uint64_t point)
{
    if (map->sorted_count != map->count)
        range_map_sort(map);
    size_t found = last_ending_after(map, ARRAY_COUNT_UP_TO(map, start, point), point);
    return found ? &map->items[found - 1] : NULL;
}
