/* deep_work KIB UNITS: the same work, on a stack that is so much deeper. */
#include "burn.h"

static KEEP void descend(long kibibytes, long units)
{
    volatile char frame[1024];
    frame[0] = 1;
    if (kibibytes)
        descend(kibibytes - frame[0], units);
    else
        burn(units);
    NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
    descend(argument(argc, argv, 1, 0), argument(argc, argv, 2, 1000));
    return 0;
}
