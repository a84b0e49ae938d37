/* touch_pages: nearly all of its page faults are in touch(). */
#include <sys/mman.h>

#include "burn.h"

enum { PAGE = 4096, PAGES = 256, ROUNDS = 200 };

static KEEP void touch(volatile char *memory)
{
    for (long page = 0; page < PAGES; page++)
        memory[page * PAGE] = 1;
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        char *memory = mmap(NULL, (size_t)PAGES * PAGE, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return 1;
        touch(memory);
        munmap(memory, (size_t)PAGES * PAGE);
    }
    return 0;
}
