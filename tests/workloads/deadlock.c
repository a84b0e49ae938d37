/* Two threads take two locks in opposite orders. Each prints a line before it blocks. */
#include <pthread.h>
#include <unistd.h>

#include "burn.h"

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;

static KEEP void lock_both(pthread_mutex_t *held, pthread_mutex_t *wanted)
{
    pthread_mutex_lock(held);
    pthread_barrier_wait(&both_hold_one);
    if (write(STDOUT_FILENO, "\n", 1) == 1)
        pthread_mutex_lock(wanted);
    NO_TAIL_CALL();
}

static KEEP void *backwards(void *unused)
{
    lock_both(&second, &first);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_barrier_init(&both_hold_one, NULL, 2);
    pthread_create(&thread, NULL, backwards, NULL);
    lock_both(&first, &second);
    return 0;
}
