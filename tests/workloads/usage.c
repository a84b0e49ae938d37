/* usage THREADS UNITS [LOCKED [IDLE_THREADS [SLEEP_MS]]]: each thread burns UNITS, one at a time,
 * under one lock if LOCKED, and sleeps after each. */
#include <pthread.h>
#include <unistd.h>

#include "burn.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long units, is_locked, sleep_milliseconds;

static void *work(void *unused)
{
    for (long i = 0; i < units; i++) {
        if (is_locked)
            pthread_mutex_lock(&lock);
        burn(1);
        if (is_locked)
            pthread_mutex_unlock(&lock);
        if (sleep_milliseconds)
            usleep((useconds_t)sleep_milliseconds * 1000);
    }
    return unused;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[64];
    long count = argument(argc, argv, 1, 1);
    units = argument(argc, argv, 2, 100);
    is_locked = argument(argc, argv, 3, 0);
    sleep_milliseconds = argument(argc, argv, 5, 0);
    for (long i = argument(argc, argv, 4, 0); i > 0; i--)
        pthread_create(&threads[0], NULL, idle, NULL);
    for (long i = 1; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    work(NULL);
    for (long i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
