/* System calls and text without the C library, whose functions may allocate, set errno, take a
 * lock, or have been replaced by the program. */
#ifndef FLAME_PRELOAD_SYSTEM_H
#define FLAME_PRELOAD_SYSTEM_H

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define EXPORTED __attribute__((visibility("default")))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The result, or a negative errno. */
static inline long system_call_with(long number, const long arguments[6])
{
#if defined(__x86_64__)
    register long fourth __asm__("r10") = arguments[3];
    register long fifth __asm__("r8") = arguments[4];
    register long sixth __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(fourth),
                       "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long call __asm__("x8") = number;
    register long first __asm__("x0") = arguments[0];
    register long second __asm__("x1") = arguments[1];
    register long third __asm__("x2") = arguments[2];
    register long fourth __asm__("x3") = arguments[3];
    register long fifth __asm__("x4") = arguments[4];
    register long sixth __asm__("x5") = arguments[5];
    __asm__ volatile("svc 0"
                     : "+r"(first)
                     : "r"(call), "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "memory");
    return first;
#endif
}

#define system_call(name, ...) system_call_with(SYS_##name, (const long[6]){__VA_ARGS__})

static inline long system_open(const char *path, int flags)
{
    return system_call(openat, AT_FDCWD, (long)path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

/* Null on failure. `fd` is -1 for private memory, which MAP_STACK keeps out of huge pages. */
static inline void *system_map(size_t size, long fd)
{
    long flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK : MAP_SHARED;
    long address = system_call(mmap, 0, (long)size, PROT_READ | PROT_WRITE, flags, fd);
    return address < 0 ? NULL : (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static inline void system_unmap(void *start, size_t size)
{
    system_call(munmap, (long)start, (long)size);
}

static inline size_t plain_length(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

/* What follows `prefix`, or null if the text does not start with it. */
static inline const char *plain_after(const char *text, const char *prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return NULL;
    return text;
}

static inline bool plain_equals(const char *text, const char *other)
{
    const char *rest = plain_after(text, other);
    return rest && !*rest;
}

static inline bool plain_contains(const char *text, const char *part)
{
    for (; *text; text++)
        if (plain_after(text, part))
            return true;
    return false;
}

/* Returns the new end, where it has put a zero. */
static inline char *plain_append(char *end, const char *text)
{
    while ((*end = *text++))
        end++;
    return end;
}

#endif
