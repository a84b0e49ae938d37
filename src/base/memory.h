/* Allocation and scope guards. Running out of memory ends the process with a message and status 1;
 * while recording, that process is the recorder, and the supervisor saves what was written. */
#ifndef FLAME_BASE_MEMORY_H
#define FLAME_BASE_MEMORY_H

#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h> /* MIN, MAX */
#include <unistd.h>

#include "base/error.h"

#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))
#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))

_Noreturn void memory_exhausted(void);

/* For a process that builds large tables and soon ends. It trades some megabytes for fewer page
 * faults and TLB misses, which are a third of such work. */
void memory_favour_speed(void);
/* For one that rebuilds them for hours: large blocks go back to the system when they are freed. */
void memory_favour_size(void);

void *xmalloc(size_t size) ALLOCATES;
void *xcalloc(size_t count, size_t size) ALLOCATES;
void *xreallocarray(void *items, size_t count, size_t size) ALLOCATES;
char *xstrdup(const char *text) ALLOCATES;
char *xstrndup(const char *text, size_t length) ALLOCATES;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) ALLOCATES;
char *xvasprintf(const char *format, va_list arguments) ALLOCATES;

/* Calls `function(&variable)` when the variable goes out of scope. */
#define AUTO(function) __attribute__((cleanup(function)))
#define AUTO_FREE AUTO(free_pointer)
#define AUTO_CLOSE AUTO(close_descriptor)

/* Hands a guarded pointer on, leaving null behind. */
#define TAKE(pointer)                  \
    ({                                 \
        __auto_type taken = (pointer); \
        (pointer) = NULL;              \
        taken;                         \
    })

static inline void free_pointer(void *address)
{
    free(*(void **)address);
}

static inline void close_descriptor(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static inline int take_descriptor(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

#endif
