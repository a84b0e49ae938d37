/* The counts of folded text, held exactly until the whole file has shown how many decimals they
 * need. */
#ifndef FLAME_FORMAT_FOLDED_COUNT_H
#define FLAME_FORMAT_FOLDED_COUNT_H

#include "format/span.h"

enum { COUNT_DECIMALS = 9 };

/* In units of 10^-COUNT_DECIMALS. */
typedef unsigned __int128 fine_count;

/* Every count and sum stops here, well past what 64 bits hold. */
#define FINE_COUNT_LIMIT ((fine_count)1 << 100)

/* "12", "0.4", "20.", "9e16"; no sign. */
bool fine_count_parse(struct span word, fine_count *count);

static inline fine_count fine_count_add(fine_count a, fine_count b)
{
    return MIN(a + b, FINE_COUNT_LIMIT);
}

/* The fewest decimals, `least` or more, that hold the count exactly. */
uint32_t fine_count_decimals(fine_count count, uint32_t least);

/* In units of 10^-decimals, rounded. */
fine_count fine_count_round(fine_count count, uint32_t decimals);

#endif
