/* What jemalloc, mimalloc and tcmalloc define without going through malloc(). This is only in the
 * second build of the library, for programs that use one of them: elsewhere it would displace the
 * operators of a C++ library that is loaded later.
 *
 * Every operator takes at most three arguments in registers, so one signature passes them on. */
#include <stdlib.h>
#include <string.h>

#include "preload/counting.h"

/* For an allocator without operators, in a program whose C++ library was loaded later. */
static void *allocate_or_end(size_t size, size_t alignment, bool may_fail)
{
    void *block = alignment ? aligned_alloc(alignment, size ?: 1) : malloc(size ?: 1);
    if (!block && !may_fail)
        __builtin_trap();
    return block;
}

#define OPERATOR_NEW(name, is_aligned, may_fail)                                    \
    NEXT_FUNCTION(name);                                                            \
    EXPORTED void *name(size_t size, size_t second, size_t third);                  \
    void *name(size_t size, size_t second, size_t third)                            \
    {                                                                               \
        return NEXT(name) ? COUNTED(NEXT(name)(size, second, third), size)          \
                          : allocate_or_end(size, second * (is_aligned), may_fail); \
    }

#define OPERATOR_DELETE(name)                                     \
    NEXT_FUNCTION(name);                                          \
    EXPORTED void name(void *block, size_t second, size_t third); \
    void name(void *block, size_t second, size_t third)           \
    {                                                             \
        counting_remove_slowly(block);                            \
        if (NEXT(name))                                           \
            NEXT(name)(block, second, third);                     \
        else                                                      \
            free(block);                                          \
    }

#define OPERATORS(new, delete)                                        \
    OPERATOR_NEW(_Z##new##m, false, false)                            \
    OPERATOR_NEW(_Z##new##mRKSt9nothrow_t, false, true)               \
    OPERATOR_NEW(_Z##new##mSt11align_val_t, true, false)              \
    OPERATOR_NEW(_Z##new##mSt11align_val_tRKSt9nothrow_t, true, true) \
    OPERATOR_DELETE(_Z##delete##Pv)                                   \
    OPERATOR_DELETE(_Z##delete##Pvm)                                  \
    OPERATOR_DELETE(_Z##delete##PvRKSt9nothrow_t)                     \
    OPERATOR_DELETE(_Z##delete##PvSt11align_val_t)                    \
    OPERATOR_DELETE(_Z##delete##PvmSt11align_val_t)                   \
    OPERATOR_DELETE(_Z##delete##PvSt11align_val_tRKSt9nothrow_t)

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
OPERATORS(nw, dl)
OPERATORS(na, da)

NEXT_FUNCTION(strdup);
NEXT_FUNCTION(strndup);

EXPORTED char *strdup(const char *text)
{
    return COUNTED(NEXT(strdup)(text), plain_length(text) + 1);
}

EXPORTED char *strndup(const char *text, size_t most)
{
    size_t length = 0;
    while (length < most && text[length])
        length++;
    return COUNTED(NEXT(strndup)(text, most), length + 1);
}
/* NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
