/* periods COUNT RATE: runs through COUNT periods of a sampler at RATE Hz, so that so many samples
 * are due. CPU time alone cannot say that: when a hypervisor halts the machine, the kernel may
 * charge the pause to the program, but a timer fires only once for all of it. */
#include "burn.h"

#include <time.h>

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    double left = (double)argument(argc, argv, 1, 150);
    double rate = (double)argument(argc, argv, 2, 997);
    for (double before = cpu_seconds(); left > 0;) {
        BURN_LOOP(ITERATIONS_PER_UNIT / 10);
        double now = cpu_seconds(), periods = (now - before) * rate;
        left -= periods < 1 ? periods : 1;
        before = now;
    }
    return 0;
}
