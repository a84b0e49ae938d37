/* places NAME [UNITS]: spends its time in one place that is awkward to unwind. Every place lies
 * under a function of that name. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "burn.h"

/* What lies outside the kernel's copy is read from the live stack, which may start 200 ms late. */
enum { LINGERING = 5 };

static long units;
static volatile sig_atomic_t is_handled;

static KEEP void work(void)
{
    burn(units);
    NO_TAIL_CALL();
}

static void handler(int number)
{
    work();
    is_handled = number;
}

static KEEP void interrupted(void)
{
    while (!is_handled)
        continue;
}

static KEEP void await_signal(int flags)
{
    const struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    const struct itimerval soon = {.it_value.tv_usec = 5000};
    sigaction(SIGVTALRM, &action, NULL);
    setitimer(ITIMER_VIRTUAL, &soon, NULL);
    interrupted();
    NO_TAIL_CALL();
}

static KEEP void in_handler(void)
{
    await_signal(0);
    NO_TAIL_CALL();
}

static KEEP void on_signal_stack(void)
{
    static char memory[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL);
    await_signal(SA_ONSTACK);
    NO_TAIL_CALL();
}

static KEEP void in_vdso(void)
{
    struct timespec now;
    for (long i = units * 30000; i > 0; i--)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

static KEEP void in_stubs(void)
{
    for (long i = units * (getenv("LD_BIND_NOT") ? 3000 : 300000); i > 0; i--)
        USE(pthread_getconcurrency());
}

/* Saves every register that it can, and so is nearly all prologue and epilogue. */
static KEEP long juggle(long depth)
{
    long a = depth, b = depth, c = depth, d = depth, e = depth, f = depth;
    __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f));
    long sum = depth ? juggle(depth - 1) : 0;
    __asm__ volatile("" : "+r"(sum) : "r"(a), "r"(b), "r"(c), "r"(d), "r"(e), "r"(f));
    return sum;
}

static KEEP void in_prologues(void)
{
    for (long i = units * 150000; i > 0; i--)
        USE(juggle(i & 3));
}

static KEEP void realigned(long size)
{
    _Alignas(128) char block[128];
    USE(block);
    USE(alloca((size_t)size));
    USE(juggle(1));
}

static KEEP void under_alloca(void)
{
    USE(alloca((size_t)units));
    for (long i = units * 150000; i > 0; i--)
        realigned(i & 1023);
}

static KEEP void under_huge_frame(void)
{
    char block[120 << 10];
    USE(block);
    work();
    NO_TAIL_CALL();
}

static KEEP void in_forked_child(void)
{
    if (fork() == 0) {
        work();
        _exit(0);
    }
    wait(NULL);
    NO_TAIL_CALL();
}

static KEEP void *in_thread(void *unused)
{
    work();
    return unused;
}

static KEEP void start_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
        long length;
    } places[] = {
        {"in_handler", in_handler, 1},
        {"on_signal_stack", on_signal_stack, LINGERING},
        {"in_vdso", in_vdso, 1},
        {"in_stubs", in_stubs, 1},
        {"in_prologues", in_prologues, 1},
        {"under_alloca", under_alloca, 1},
        {"under_huge_frame", under_huge_frame, LINGERING},
        {"in_forked_child", in_forked_child, 1},
        {"in_thread", start_thread, 1},
    };
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (!strcmp(argv[1], "all") || !strcmp(argv[1], places[i].name)) {
            is_handled = 0;
            units = places[i].length * argument(argc, argv, 2, 200);
            places[i].run();
        }
    return 0;
}
