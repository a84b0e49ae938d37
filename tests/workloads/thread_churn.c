/* thread_churn: a server that never ends, in which each busy thread starts its successor. */
#include <pthread.h>
#include <unistd.h>

#include "burn.h"

static void *serve(void *unused)
{
    burn(3);
    pthread_t next;
    if (pthread_create(&next, NULL, serve, unused) || pthread_detach(next))
        exit(1);
    return NULL;
}

int main(void)
{
    serve(NULL);
    pause();
    return 0;
}
