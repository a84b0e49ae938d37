/* heap MODE [NUMBER]: allocates in ways whose calls and bytes are known. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "burn.h"

#define MIB ((size_t)1 << 20)

static void *volatile last;
static long number = 1;

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): some blocks are meant to stay */
static inline __attribute__((always_inline)) void churn(size_t size, size_t count)
{
    while (count--) {
        void *volatile block = malloc(size);
        free(block);
    }
}

static inline __attribute__((always_inline)) void *hold(size_t size, size_t bytes)
{
    void **list = NULL;
    for (size_t i = 0; i < bytes / size; i++) {
        void **block = malloc(size);
        *block = list;
        list = block;
    }
    return last = list;
}

static void release(void **list)
{
    for (void **next; list; list = next) {
        next = *list;
        free(list);
    }
}

static KEEP void many_small(void)
{
    churn(16, 600000 * (size_t)number);
}

static KEEP void some_medium(void)
{
    churn(96, 400000 * (size_t)number);
}

static KEEP void few_large(void)
{
    churn(480000, 100 * (size_t)number);
}

static KEEP void *before_the_peak(void)
{
    return hold(1024, 90 * MIB);
}

static KEEP void *hold_small(void)
{
    return hold(256, 50 * MIB);
}

static KEEP void *hold_large(void)
{
    return hold(10 * MIB, 30 * MIB);
}

static KEEP void *never_freed(void)
{
    return hold(4096, 20 * MIB);
}

static void shares(void)
{
    many_small();
    some_medium();
    few_large();
}

static void peak(void)
{
    churn(MIB / 16, 100000);
    release(before_the_peak());
    void *small = hold_small();
    void *large = hold_large();
    never_freed();
    if (number == SIGKILL)
        raise(SIGKILL);
    release(small);
    release(large);
}

/* 9 calls and 11,111 bytes, of which 10,000 are live at once. */
static void family(void)
{
    void *block = NULL;
    volatile size_t too_much = SIZE_MAX / 2;
    free(last = malloc(0));
    free(last = calloc(2, 5));
    free(last = memalign(64, 100));
    free(last = aligned_alloc(64, 128));
    free(last = valloc(372));
    if (posix_memalign(&block, 64, 1) || posix_memalign(&block, 3, 1) != EINVAL)
        exit(1);
    block = last = realloc(block, 200);
    block = last = reallocarray(block, 100, 100);
    if ((last = realloc(block, too_much)) || errno != ENOMEM)
        exit(1);
    free(block);
    errno = EDOM;
    free(last = malloc(300));
    exit(errno != EDOM);
}

static char *map(size_t size, int flags)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

static KEEP void trimmed(void)
{
    char *start = map(64 * MIB, 0);
    munmap(start + MIB, 60 * MIB);
    last = start;
}

static KEEP void grown(void)
{
    last = mremap(map(MIB, 0), MIB, 96 * MIB, MREMAP_MAYMOVE);
}

static void mappings(void)
{
    map(1024 * MIB, MAP_NORESERVE);
    trimmed();
    grown();
    munmap(last, 96 * MIB);
}

static pthread_barrier_t all_started;

static KEEP void *in_thread(void *unused)
{
    churn(100, 200 * (size_t)number);
    void *held = hold(10000, 10000);
    pthread_barrier_wait(&all_started);
    release(held);
    return NULL;
}

static void run_threads(unsigned count, void *(*work)(void *))
{
    static pthread_t threads[1000];
    pthread_attr_t smallest;
    pthread_attr_init(&smallest);
    pthread_attr_setstacksize(&smallest, (size_t)PTHREAD_STACK_MIN);
    pthread_barrier_init(&all_started, NULL, count);
    for (unsigned i = 0; i < count; i++)
        if (pthread_create(&threads[i], &smallest, work, NULL))
            exit(1);
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void threads(void)
{
    run_threads(1000, in_thread);
}

static KEEP void in_child(void)
{
    churn(1000, 1000);
}

static void on_timer(int signal)
{
}

static void *fork_and_churn(void *unused)
{
    for (int round = 0; round < 10; round++) {
        void *inherited = hold(100000, 100000);
        pid_t child = fork();
        if (!child) {
            release(inherited);
            in_child();
            _exit(0);
        }
        churn(100, 1000);
        int status = 1;
        waitpid(child, &status, 0);
        if (status)
            exit(1);
        release(inherited);
    }
    return NULL;
}

static void forks(void)
{
    for (int fd = 0; fd < 1024; fd++)
        close(fd);
    signal(SIGALRM, on_timer);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    run_threads(4, fork_and_churn);
}

static KEEP void in_coroutine(void)
{
    churn(100, 10000);
}

/* Its stack ends at a page that cannot be read. */
static void coroutine(void)
{
    enum { SIZE = 1 << 16 };
    static ucontext_t caller;
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){map((size_t)2 * SIZE, MAP_STACK), 0, SIZE};
    context.uc_link = &caller;
    mprotect((char *)context.uc_stack.ss_sp + SIZE, SIZE, PROT_NONE);
    makecontext(&context, in_coroutine, 0);
    swapcontext(&caller, &context);
}

static KEEP void descend(long depth) /* NOLINT(misc-no-recursion) */
{
    volatile char room[1000];
    room[0] = 0;
    if (depth)
        descend(depth - 1);
    else
        churn(100, 20000);
    room[1] = room[0];
}

static void deep(void)
{
    descend(300);
}

/* Stops the recorder meanwhile, or with a number, kills it. */
static void without_recorder(void)
{
    pid_t recorder = getppid();
    kill(recorder, number == SIGKILL ? SIGKILL : SIGSTOP);
    deep();
    for (int i = 0; i < 10000; i++)
        munmap(map(MIB, 0), MIB);
    if (number != SIGKILL)
        kill(recorder, SIGCONT);
    while (number == SIGKILL && getppid() == recorder)
        usleep(1000);
    exit(WEXITSTATUS(system("exit 7")));
}

static void touch(void)
{
    enum { SIZE = 64 << 20 };
    volatile char *start = map(SIZE, 0);
    madvise((void *)start, SIZE, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < SIZE; i += 4096)
        start[i] = 1;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {
        {"shares", shares},       {"peak", peak},       {"family", family},
        {"mappings", mappings},   {"threads", threads}, {"forks", forks},
        {"coroutine", coroutine}, {"deep", deep},       {"without_recorder", without_recorder},
        {"touch", touch},
    };
    number = count > 2 ? strtol(arguments[2], NULL, 10) : 1;
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++)
        if (count > 1 && !strcmp(arguments[1], modes[i].name))
            modes[i].run();
    return 0;
}
