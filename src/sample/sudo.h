/* A private channel between flame and a copy of itself that runs under sudo.
 *
 * sudo closes inherited descriptors and may put pipes in place of the standard ones, so the copy
 * connects back to a socket with a random abstract name. Each end checks the other's credentials:
 * the caller talks only to root, and the copy only to the user who ran sudo. */
#ifndef FLAME_SAMPLE_SUDO_H
#define FLAME_SAMPLE_SUDO_H

#include <sys/socket.h>

#include "base/error.h"

struct sudo_channel {
    int socket;
    pid_t sudo;
};

/* Runs `sudo -n flame COMMAND SOCKET [FLAG]` and waits for it to connect. It gets none of our
 * standard streams, but with `keeps_terminal` those that are terminals. */
struct error *sudo_channel_open(struct sudo_channel *channel, const char *command, const char *flag,
                                bool keeps_terminal);
/* Hangs up and waits for the copy to end. Accepts a zeroed channel. */
void sudo_channel_close(struct sudo_channel *channel);

/* The copy's end. */
struct error *sudo_connect(const char *name, int *connection, struct ucred *caller);

/* A message of a size that both ends know, with a descriptor unless `fd` is negative. These return
 * false once the other end has gone. */
bool sudo_send(int socket, const void *message, size_t size, int fd);
/* `*fd` is -1 if none came; with a null `fd`, one that came is closed. */
bool sudo_receive(int socket, void *message, size_t size, int *fd);

#endif
