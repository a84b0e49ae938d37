/* timed [MILLISECONDS [SLOWNESS]]: as a benchmark harness does, runs iterations until the time is
 * up. SLOWNESS multiplies the work of each. */
#include <time.h>

#include "burn.h"

static KEEP void parse(long slowness)
{
    burn(7 * slowness);
    NO_TAIL_CALL();
}

static KEEP void print(long slowness)
{
    burn(3 * slowness);
    NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
    long slowness = argument(argc, argv, 2, 1);
    for (clock_t end = argument(argc, argv, 1, 1000) * (CLOCKS_PER_SEC / 1000); clock() < end;) {
        parse(slowness);
        print(slowness);
    }
    return 0;
}
