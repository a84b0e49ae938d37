/* left and right take turns to go DEPTH frames of FRAME_BYTES down to a leaf of their own, and burn
 * ITERATIONS_PER_FRAME in each on the way. They share descend(), so the two stacks look alike in
 * the middle. left_leaf under right, or right_leaf under left, is a stack that never existed. */
#ifndef DESCENT_H
#define DESCENT_H

#include "burn.h"

static void left_leaf(void);
static void right_leaf(void);

static KEEP void descend(int depth, void (*leaf)(void))
{
    char frame[FRAME_BYTES];
    USE(frame);
    BURN_LOOP(ITERATIONS_PER_FRAME);
    if (depth)
        descend(depth - 1, leaf);
    else
        leaf();
    NO_TAIL_CALL();
}

static KEEP void left(void)
{
    descend(DEPTH, left_leaf);
    NO_TAIL_CALL();
}

static KEEP void right(void)
{
    descend(DEPTH, right_leaf);
    NO_TAIL_CALL();
}

#endif
