/* Time, in nanoseconds. Samples and deadlines share CLOCK_MONOTONIC. */
#ifndef FLAME_BASE_CLOCK_H
#define FLAME_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)
#define NEVER UINT64_MAX

static inline uint64_t clock_nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return clock_nanoseconds(now);
}

static inline uint64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

static inline struct timespec clock_timespec(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

/* The time left before `deadline`, zero once it has passed. */
static inline struct timespec clock_until(uint64_t deadline)
{
    uint64_t now = clock_now();
    return clock_timespec(deadline > now ? deadline - now : 0);
}

#endif
