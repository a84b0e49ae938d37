#include "base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum {
    FAST_HEAP_SIZE = 30 << 20, /* glibc takes no threshold above 32 MiB */
    LEAST_RETURNED_BLOCK = 256 << 10,
};

void memory_exhausted(void)
{
    fputs("flame: out of memory; raise the memory limit, or use a smaller profile (--max-size)\n",
          stderr);
    _exit(1);
}

void memory_favour_speed(void)
{
    /* What is freed stays in the heap, so the advice outlives this block. */
    mallopt(M_MMAP_THRESHOLD, FAST_HEAP_SIZE + 1 + getpagesize());
    mallopt(M_TRIM_THRESHOLD, 2 * FAST_HEAP_SIZE);
    AUTO_FREE char *block = malloc(FAST_HEAP_SIZE);
    if (block)
        madvise(block - (uintptr_t)block % (uintptr_t)getpagesize(), FAST_HEAP_SIZE, MADV_HUGEPAGE);
}

void memory_favour_size(void)
{
    /* Left alone, glibc raises this to the largest block freed, and keeps those below it. */
    mallopt(M_MMAP_THRESHOLD, LEAST_RETURNED_BLOCK);
}

static void *checked(void *allocation)
{
    if (!allocation)
        memory_exhausted();
    return allocation;
}

void *xmalloc(size_t size)
{
    return checked(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), size));
}

void *xreallocarray(void *items, size_t count, size_t size)
{
    return checked(reallocarray(items, MAX(count, 1), size));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        memory_exhausted();
    return text;
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}
