/* The one loop that every workload spends its time in, so that shares of CPU
 * time follow from the iteration counts alone. One unit is about 1 ms. */
#ifndef BURN_H
#define BURN_H

#include <stdlib.h>

#define KEEP __attribute__((noinline))
/* After a call: stops the compiler from turning it into a jump. */
#define NO_TAIL_CALL() __asm__ volatile("")
/* Stops the compiler from removing a value or the memory that it points to. */
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

#define BURN_LOOP(iterations)                     \
    do {                                          \
        unsigned long x = 1;                      \
        for (long i = (iterations); i > 0; i--) { \
            x = x * 6364136223846793005UL + 1;    \
            __asm__ volatile("" : "+r"(x));       \
        }                                         \
    } while (0)

enum { ITERATIONS_PER_UNIT = 600000 };

__attribute__((unused)) static KEEP void burn(long units)
{
    BURN_LOOP(units * ITERATIONS_PER_UNIT);
}

static inline long argument(int argc, char **argv, int index, long fallback)
{
    return argc > index ? atol(argv[index]) : fallback;
}

#endif
