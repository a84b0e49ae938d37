/* Growable arrays. A zeroed array is empty; `free(array.items)` releases it. Growth moves the
 * items, so keep indices across a push, not pointers. */
#ifndef FLAME_BASE_ARRAY_H
#define FLAME_BASE_ARRAY_H

#include <stdint.h>

#include "base/memory.h"

#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Frees a local array's items at the end of its scope. */
#define AUTO_ARRAY(type) AUTO_FREE ARRAY(type)

static inline void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    if (items && wanted <= *capacity)
        return items;
    *capacity = MAX(wanted, *capacity + *capacity / 2 + 8);
    return xreallocarray(items, *capacity, item_size);
}

#define array_reserve(array, wanted)                                           \
    ((array)->items = array_grow((array)->items, &(array)->capacity, (wanted), \
                                 sizeof(__typeof__(*(array)->items))))

#define array_push(array, ...)                            \
    do {                                                  \
        __typeof__(*(array)->items) pushed = __VA_ARGS__; \
        array_reserve(array, (array)->count + 1);         \
        (array)->items[(array)->count++] = pushed;        \
    } while (0)

#define array_sort(array, compare)                                                               \
    do {                                                                                         \
        if ((array)->count > 1)                                                                  \
            qsort((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), compare); \
    } while (0)

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declared name */
#define array_for_each(item, array) \
    for (__auto_type item = (array)->items; item && item < (array)->items + (array)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The list does not own its strings. */
typedef ARRAY(const char *) string_list;

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* For sorting plain numbers, least first. */
static inline int ascending_uint64s(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static inline int ascending_doubles(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

#endif
