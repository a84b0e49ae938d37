/* The chance that a block is sampled. It depends only on the block's size and on what came before,
 * so a sample that counts for the inverse of its chance gives an unbiased estimate.
 *
 * It is the largest of three. Two fall as the calls and the bytes so far grow, so that a short run
 * has enough samples and a long one not too many. The third keeps about a thousand samples in a
 * heap of the peak's size, but it is limited by a token bucket: time and the heap's growth
 * allow so many samples, and the chance falls as more than those are taken. */
#ifndef FLAME_PRELOAD_RATES_H
#define FLAME_PRELOAD_RATES_H

#include "preload/process.h"

enum { CHANCE_PER_BYTE_BITS = 16 }; /* of precision, beyond those of a chance */

/* For the calling thread. */
void rates_update(void);
void rates_note_growth(int64_t bytes);
void rates_note_sample(size_t stack_size);

static inline uint64_t rates_chance(uint64_t size)
{
    if (size >= this_thread.certain_size)
        return HEAP_CERTAIN;
    uint64_t chance = size * this_thread.chance_per_byte >> CHANCE_PER_BYTE_BITS;
    return chance > this_thread.least_chance ? chance : this_thread.least_chance;
}

/* A block is sampled if this is less than its chance. */
static inline uint64_t rates_draw(void)
{
    /* Knuth's linear congruential generator, whose high bits are good. */
    this_thread.random =
        this_thread.random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return this_thread.random >> 32;
}

#endif
