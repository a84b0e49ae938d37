/* odd_threads [PROGRAM ARGUMENT...]: the first thread exits at once. The second works, and then
 * execs the program or, with none, exits with 5. */
#include <pthread.h>
#include <unistd.h>

#include "burn.h"

static void *outlive(void *command)
{
    burn(100);
    char **words = command;
    if (*words)
        execv(*words, words);
    exit(5);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc < 1 || pthread_create(&thread, NULL, outlive, argv + 1))
        return 1;
    pthread_exit(NULL);
}
