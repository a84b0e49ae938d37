/* Spends its time in the vDSO. */
#include <time.h>

int main(void)
{
    struct timespec now;
    for (long left = 2000000; left > 0; left--)
        clock_gettime(CLOCK_MONOTONIC, &now);
    return 0;
}
