/* placed: functions that refer to code and data in each way that leaves an address in them. PADDING
 * moves them all, and each other macro edits one. */
#include <stdio.h>

#include "burn.h"

#define TEXT(value) #value
#define SKIP(section, size) ".pushsection " section "\n.skip " TEXT(size) "\n.popsection\n"
#ifdef PADDING
__asm__(SKIP(".text", PADDING) SKIP(".rodata", 5008) SKIP(".data", 4144) SKIP(".bss", 4144));
#endif

#ifndef LIMIT
#define LIMIT 1000
#endif
#ifndef FACTOR
#define FACTOR 1.37
#endif
#ifndef FIELD
#define FIELD 1
#endif
#ifndef COMPARISON
#define COMPARISON <
#endif

long table[4096];
long *chosen = table;
volatile long counter = 1;

KEEP long loops(long seed)
{
    for (long i = 0; i < LIMIT; i++)
        for (long j = 0; j < counter; j++)
            seed += table[(seed + j) & 4095];
    return seed;
}

KEEP double scales(double value)
{
    return value * FACTOR;
}

/* On AArch64 one register holds first a page, and then a pointer with a real offset. */
KEEP long follows_pointer(void)
{
    return chosen[FIELD];
}

KEEP void branches(long value)
{
    if (value COMPARISON counter)
        puts("less");
}

KEEP long tail_calls(long seed)
{
    return loops(seed + 1);
}

KEEP void switches(int choice)
{
    for (int i = 0; i < choice; i++) {
        switch (counter) {
        case 0:
            puts("none");
            break;
        case 1:
            counter += tail_calls(i);
            break;
        case 2:
            printf("%p", (void *)loops);
            break;
        case 3:
            chosen = &table[i];
            break;
        case 4:
            branches(i);
            break;
        case 5:
            counter = follows_pointer();
            break;
        default:
            counter--;
        }
    }
}

int main(int argc, char **argv)
{
    switches(argc);
    return scales(argc) < 0;
}
