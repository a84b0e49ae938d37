/* plunge SHAPE MICROSECONDS ROUNDS: left and right take turns to fall 300 KiB at once, and stay in
 * their leaf for the given time. The leaves "call" a shared function, spin "inline", "wander" up
 * and down, or "sleep". */
#include <string.h>
#include <unistd.h>

#include "burn.h"

enum { DEPTH = 300, FRAME_BYTES = 1024, ITERATIONS_PER_FRAME = 0, WANDER_DEPTH = 23 };
#include "descent.h"

static const char *shape;
static long microseconds;

static KEEP void spin(long time)
{
    BURN_LOOP(time * ITERATIONS_PER_UNIT / 1000);
}

static KEEP void wander(long depth)
{
    if (depth)
        wander(depth - 1);
    else
        spin(50);
    NO_TAIL_CALL();
}

#define STAY(time)                                          \
    do {                                                    \
        if (!strcmp(shape, "inline"))                       \
            BURN_LOOP((time)*ITERATIONS_PER_UNIT / 1000);   \
        else if (!strcmp(shape, "sleep"))                   \
            usleep((useconds_t)(time));                     \
        else if (!strcmp(shape, "wander"))                  \
            for (long step = 0; step < (time) / 50; step++) \
                wander(step % WANDER_DEPTH);                \
        else                                                \
            spin(time);                                     \
        NO_TAIL_CALL();                                     \
    } while (0)

static KEEP void left_leaf(void)
{
    STAY(microseconds);
}

static KEEP void right_leaf(void)
{
    STAY(microseconds + 1);
}

int main(int argc, char **argv)
{
    shape = argc > 1 ? argv[1] : "call";
    microseconds = argument(argc, argv, 2, 40000);
    for (long round = argument(argc, argv, 3, 10); round > 0; round--) {
        left();
        right();
    }
    return 0;
}
