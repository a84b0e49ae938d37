/* stack_end LEAF: calls that function under a frame that is larger than the kernel's copy, so that
 * its return address lies just above the end of the stack's mapping. */
#include <alloca.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

/* The frame is whole pages, and more than the 128 KiB that a new stack starts with. */
enum { LARGE_FRAME_BYTES = 256 << 10, BYTES_ABOVE_END = 160, UNITS = 500 };

static KEEP void without_frame(void)
{
    BURN_LOOP((long)UNITS * ITERATIONS_PER_UNIT);
}

/* The stack pointer is in a page that is not mapped yet, so the kernel copies nothing. */
static KEEP void with_untouched_frame(void)
{
    char frame[1024];
    USE(frame);
    BURN_LOOP((long)UNITS * ITERATIONS_PER_UNIT);
}

static KEEP void under_large_frame(void (*leaf)(void))
{
    char frame[LARGE_FRAME_BYTES];
    USE(frame);
    leaf();
    NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
    void (*leaf)(void) = strcmp(argv[1], "without_frame") ? with_untouched_frame : without_frame;
    uintptr_t page_size = (uintptr_t)getpagesize();
    uintptr_t sp = (uintptr_t)alloca((size_t)argc);
    USE(alloca((sp - BYTES_ABOVE_END) % page_size));
    under_large_frame(leaf);
    return 0;
}
