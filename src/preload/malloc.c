/* The malloc family. Each function calls the one that the program would have got. */
#include <malloc.h>
#include <stdlib.h>

#include "preload/counting.h"

NEXT_FUNCTION(malloc);
NEXT_FUNCTION(calloc);
NEXT_FUNCTION(realloc);
NEXT_FUNCTION(reallocarray);
NEXT_FUNCTION(free);
NEXT_FUNCTION(memalign);
NEXT_FUNCTION(aligned_alloc);
NEXT_FUNCTION(posix_memalign);
NEXT_FUNCTION(valloc);
NEXT_FUNCTION(pvalloc);

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */

EXPORTED void *malloc(size_t size)
{
    return COUNTED(NEXT(malloc)(size), size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    return COUNTED(NEXT(calloc)(count, size), count * size);
}

EXPORTED void free(void *block)
{
    counting_remove(block);
    NEXT(free)(block);
}

EXPORTED void *realloc(void *block, size_t size)
{
    struct shadow_block known = counting_remove_slowly(block);
    void *moved = COUNTED(NEXT(realloc)(block, size), size);
    if (!moved && size)
        counting_restore(block, known);
    return moved;
}

EXPORTED void *reallocarray(void *block, size_t count, size_t size)
{
    if (!NEXT(reallocarray)) /* before glibc 2.26 */
        return realloc(block, size && count > SIZE_MAX / size ? SIZE_MAX : count * size);
    struct shadow_block known = counting_remove_slowly(block);
    void *moved = COUNTED(NEXT(reallocarray)(block, count, size), count * size);
    if (!moved && count && size)
        counting_restore(block, known);
    return moved;
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return COUNTED(NEXT(memalign)(alignment, size), size);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return COUNTED(NEXT(aligned_alloc)(alignment, size), size);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
    int code;
    COUNTED((code = NEXT(posix_memalign)(block, alignment, size)) ? NULL : *block, size);
    return code;
}

EXPORTED void *valloc(size_t size)
{
    return COUNTED(NEXT(valloc)(size), size);
}

EXPORTED void *pvalloc(size_t size)
{
    return COUNTED(NEXT(pvalloc)(size), size);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
