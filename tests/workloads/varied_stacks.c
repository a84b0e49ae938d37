/* Goes 3,500 calls deep by a new random path each time, until it is killed. It prints a line once
 * it has used 1.5 s of CPU time. */
#include <stdio.h>
#include <time.h>

#include "burn.h"

enum { DEPTH = 3500 };

static void heads(int depth);
static void tails(int depth);

static unsigned state = 1;

#define DESCEND(depth, iterations)                        \
    do {                                                  \
        state = state * 1103515245 + 12345;               \
        if (depth)                                        \
            (state >> 16 & 1 ? heads : tails)((depth)-1); \
        else                                              \
            BURN_LOOP(iterations);                        \
        NO_TAIL_CALL();                                   \
    } while (0)

static KEEP void heads(int depth)
{
    DESCEND(depth, ITERATIONS_PER_UNIT / 2);
}

static KEEP void tails(int depth)
{
    DESCEND(depth, ITERATIONS_PER_UNIT / 3);
}

int main(void)
{
    while (clock() < CLOCKS_PER_SEC * 3 / 2)
        heads(DEPTH);
    puts("ready");
    fflush(stdout);
    for (;;)
        heads(DEPTH);
}
