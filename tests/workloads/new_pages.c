/* new_pages: grows its stack past the kernel's copy, and on the way works for a while on pages that
 * it has not touched yet. The kernel can copy nothing of such a stack. */
#include "burn.h"

enum { FIRST_FRAME_BYTES = 48 << 10, FRAME_BYTES = 8 << 10, FRAMES = 4 };

/* From the top, so that a copy is either empty or has no hole. */
static inline __attribute__((always_inline)) void touch(volatile char *frame, int size)
{
    while (size--)
        frame[size] = 0;
}

static KEEP void grow(int frames)
{
    char frame[FRAME_BYTES];
    BURN_LOOP(3L * ITERATIONS_PER_UNIT);
    touch(frame, sizeof frame);
    if (frames > 1)
        grow(frames - 1);
    else
        burn(50);
    NO_TAIL_CALL();
}

int main(void)
{
    char frame[FIRST_FRAME_BYTES];
    touch(frame, sizeof frame);
    BURN_LOOP(10L * ITERATIONS_PER_UNIT);
    grow(FRAMES);
    NO_TAIL_CALL();
    return 0;
}
