/* What every unit test includes: cmocka, and a seeded source of random numbers. */
#ifndef FLAME_TESTS_UNIT_H
#define FLAME_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/hash.h"

#define assert_ok(call)                          \
    do {                                         \
        struct error *unexpected = (call);       \
        if (unexpected)                          \
            fail_msg("%s", unexpected->message); \
    } while (0)

#define assert_fails(call, words)                                                               \
    do {                                                                                        \
        struct error *expected = (call);                                                        \
        if (!expected || !strstr(expected->message, words))                                     \
            fail_msg("wanted '%s', got '%s'", words, expected ? expected->message : "success"); \
        error_destroy(expected);                                                                \
    } while (0)

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    *seed += 0x9e3779b97f4a7c15U;
    return hash_mix(hash_mix(0, *seed), *seed >> 32) % limit;
}

#endif
