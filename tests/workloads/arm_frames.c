/* arm_frames clock|signal|altstack: spends its time in the vDSO, or in a signal handler that has
 * interrupted a leaf function. On AArch64 neither the vDSO nor the kernel's signal trampoline has
 * unwind tables, and a leaf's return address is only in a register. */
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#include "burn.h"

static volatile sig_atomic_t handled;

static KEEP void read_clock(void)
{
    struct timespec now;
    do {
        for (int i = 0; i < 1000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
    } while (clock() < CLOCKS_PER_SEC / 5);
}

static KEEP void handler(int signal)
{
    burn(10);
    handled = 1;
}

static KEEP void interrupted_leaf(void)
{
    while (!handled) {
    }
}

static KEEP void await_signal(int flags)
{
    static char memory[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 50000}, NULL);
    interrupted_leaf();
    NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    if (!strcmp(argv[1], "clock"))
        read_clock();
    else
        await_signal(strcmp(argv[1], "altstack") ? 0 : SA_ONSTACK);
    return 0;
}
