/* ping_pong [ROUNDS]: two processes that wake each other through pipes, two switches a round. */
#include <unistd.h>

#include "burn.h"

static KEEP void rally(int from, int to, long rounds)
{
    for (char ball = 0; rounds > 0; rounds--)
        if (write(to, &ball, 1) != 1 || read(from, &ball, 1) != 1)
            exit(1);
}

int main(int argc, char **argv)
{
    int there[2];
    int back[2];
    if (pipe(there) || pipe(back))
        return 1;
    long rounds = argument(argc, argv, 1, 50000);
    if (fork())
        rally(back[0], there[1], rounds);
    else
        rally(there[0], back[1], rounds);
    return 0;
}
