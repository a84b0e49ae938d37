/* many_stacks [ITERATIONS]: visits 80,000 different stacks, 40,000 under first_half and then as
 * many under second_half, and spends the same time in each. */
#include "burn.h"

enum { LEVELS = 16, STACKS_PER_HALF = 40000 };

static long iterations;

static void right(unsigned path, int level);

/* The two differ in more than their names, or the compiler would make them one function. */
#define BRANCH(name, mark)                          \
    static KEEP void name(unsigned path, int level) \
    {                                               \
        if (level == LEVELS)                        \
            BURN_LOOP(iterations);                  \
        else if (path >> level & 1)                 \
            left(path, level + 1);                  \
        else                                        \
            right(path, level + 1);                 \
        __asm__ volatile("" : : "r"(mark));         \
    }

BRANCH(left, 1)
BRANCH(right, 2)

static KEEP void first_half(void)
{
    for (unsigned path = 0; path < STACKS_PER_HALF; path++)
        left(path, 0);
}

static KEEP void second_half(void)
{
    for (unsigned path = 0; path < STACKS_PER_HALF; path++)
        right(path, 0);
}

int main(int argc, char **argv)
{
    iterations = argument(argc, argv, 1, 30000);
    first_half();
    second_half();
    return 0;
}
