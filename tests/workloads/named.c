/* named [UNITS [FILE]]: spends its time in the function that -DNAME names, so that builds differ in
 * nothing else. It deletes FILE first. As a library, it does the same while it is being loaded. */
#include <unistd.h>

#include "burn.h"

#ifndef NAME
#define NAME named
#endif

static KEEP void NAME(long units)
{
    BURN_LOOP(units * ITERATIONS_PER_UNIT);
}

#ifdef LIBRARY
__attribute__((constructor)) static void start_library(void)
{
    NAME(80);
    NO_TAIL_CALL();
}
#else
int main(int argc, char **argv)
{
    if (argc > 2)
        unlink(argv[2]);
    NAME(argument(argc, argv, 1, 100));
    return 0;
}
#endif
