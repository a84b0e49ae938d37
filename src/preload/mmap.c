/* Large anonymous mappings that the program makes itself. Every one is sampled. */
#include <stdarg.h>

#include "preload/counting.h"

enum { SMALLEST_MAPPING = 64 << 10, SMALLEST_RESERVATION = 2 << 20 };

NEXT_FUNCTION(mmap);
NEXT_FUNCTION(mremap);
NEXT_FUNCTION(munmap);

static void add_mapping(const void *start, size_t size)
{
    uint64_t bytes = shadow_mark_pages(&library.process->shadow, (uintptr_t)start, size, true);
    library.shared->mapped.calls++;
    library.shared->mapped.bytes += bytes;
    report_allocation(HEAP_MAPPING, start, bytes, HEAP_CERTAIN);
    counting_grow(bytes);
}

/* Returns how many bytes of the range were counted. */
static uint64_t remove_mappings(const void *start, size_t size)
{
    /* The kernel will refuse a range that is not aligned or that wraps around. */
    if ((uintptr_t)start % (1 << SHADOW_PAGE_BITS) || size >> 48 || !thread_is_watched())
        return 0;
    uint64_t bytes = shadow_mark_pages(&library.process->shadow, (uintptr_t)start, size, false);
    if (bytes) {
        report_release(HEAP_UNMAPPING, start, size);
        counting_shrink(bytes);
    }
    return bytes;
}

static bool is_allocator(const void *caller)
{
    for (size_t i = 0; i < sizeof library.allocators / sizeof *library.allocators; i++)
        if (address_range_holds(library.allocators[i], caller))
            return true;
    return library.has_own_malloc;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */

EXPORTED void *mmap(void *wanted, size_t size, int protection, int flags, int fd, off_t offset)
{
    void *start = NEXT(mmap)(wanted, size, protection, flags, fd, offset);
    if (start == MAP_FAILED || !thread_is_watched())
        return start;
    if (protection & PROT_EXEC)
        library.process->has_reported_code = false;
    if (flags & MAP_FIXED)
        remove_mappings(start, size);
    if (!(flags & MAP_ANONYMOUS) || flags & (MAP_FIXED | MAP_STACK | MAP_GROWSDOWN) ||
        is_allocator(__builtin_return_address(0)))
        return start;
    /* Address space is no memory yet. Whoever reserves it has an allocator of their own. */
    bool is_reservation = flags & MAP_NORESERVE || !(protection & PROT_WRITE);
    if (is_reservation && size >= SMALLEST_RESERVATION)
        library.process->shared->hides_memory = true;
    if (!is_reservation && size >= SMALLEST_MAPPING)
        add_mapping(start, size);
    return start;
}

EXPORTED __typeof__(mmap) mmap64 __attribute__((alias("mmap")));

EXPORTED int munmap(void *start, size_t size)
{
    remove_mappings(start, size);
    return NEXT(munmap)(start, size);
}

EXPORTED void *mremap(void *start, size_t size, size_t new_size, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = va_arg(arguments, void *);
    va_end(arguments);
    bool was_counted = remove_mappings(start, size);
    void *moved = NEXT(mremap)(start, size, new_size, flags, wanted);
    if (moved != MAP_FAILED && flags & MREMAP_FIXED)
        remove_mappings(moved, new_size);
    if (was_counted)
        add_mapping(moved == MAP_FAILED ? start : moved, moved == MAP_FAILED ? size : new_size);
    return moved;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
