/* Euclid's algorithm. */
#ifndef FLAME_BASE_DIVISOR_H
#define FLAME_BASE_DIVISOR_H

#include <stdint.h>

/* With 0 for one number, it is the other. */
static inline uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    while (a) {
        uint64_t remainder = b % a;
        b = a;
        a = remainder;
    }
    return b;
}

#endif
