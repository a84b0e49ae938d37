#include "sample/sudo.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"

#define LONGEST_WAIT (30 * SECOND)

enum { CHECK_INTERVAL_MILLISECONDS = 10, LONGEST_ERROR_TEXT = 300 };

static socklen_t abstract_address(const char *name, struct sockaddr_un *address)
{
    size_t length = strnlen(name, sizeof address->sun_path - 1);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

static bool peer_is(int socket, uid_t user, struct ucred *peer)
{
    socklen_t size = sizeof *peer;
    return !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, peer, &size) && peer->uid == user;
}

static struct error *spawn_sudo(char *const *arguments, bool keeps_terminal, int stderr_fd,
                                pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDERR_FILENO; fd >= STDIN_FILENO; fd--) {
        if (keeps_terminal && isatty(fd))
            continue;
        if (fd == STDERR_FILENO && stderr_fd >= 0)
            posix_spawn_file_actions_adddup2(&actions, stderr_fd, fd);
        else
            posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK); /* to the empty set */
    int code = posix_spawnp(pid, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code ? error_system(code, "cannot run sudo") : NULL;
}

static struct error *sudo_failed(int stderr_fd)
{
    char text[LONGEST_ERROR_TEXT] = "";
    if (pread(stderr_fd, text, sizeof text - 1, 0) <= 0)
        return error_new("'sudo -n' did not run flame");
    return error_new("'sudo -n' failed (%.*s)", (int)strcspn(text, "\r\n"), text);
}

static struct error *accept_root(int listener, int stderr_fd, struct sudo_channel *channel)
{
    for (uint64_t deadline = clock_now() + LONGEST_WAIT; clock_now() < deadline;) {
        if (poll(&(struct pollfd){listener, POLLIN}, 1, CHECK_INTERVAL_MILLISECONDS) > 0) {
            AUTO_CLOSE int peer = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
            if (peer >= 0 && peer_is(peer, 0, &(struct ucred){0})) {
                channel->socket = take_descriptor(&peer);
                return NULL;
            }
        }
        if (waitpid(channel->sudo, NULL, WNOHANG))
            return sudo_failed(stderr_fd);
    }
    kill(channel->sudo, SIGTERM);
    return error_new("'sudo -n' did not answer");
}

struct error *sudo_channel_open(struct sudo_channel *channel, const char *command, const char *flag,
                                bool keeps_terminal)
{
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    uint64_t secret;
    if (!program || getrandom(&secret, sizeof secret, 0) != sizeof secret)
        return error_system(errno, "cannot prepare to run flame under sudo");
    AUTO_FREE char *name = xasprintf("flame-%016" PRIx64, secret);
    struct sockaddr_un address;
    socklen_t address_size = abstract_address(name, &address);
    AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, address_size) ||
        listen(listener, SOMAXCONN))
        return error_system(errno, "cannot open a socket for sudo");

    AUTO_CLOSE int stderr_fd = memfd_create("sudo", MFD_CLOEXEC);
    const char *arguments[] = {"sudo", "-n", "--", program, command, name, flag, NULL};
    struct sudo_channel opened = {0};
    TRY(spawn_sudo((char *const *)arguments, keeps_terminal, stderr_fd, &opened.sudo));
    TRY(accept_root(listener, stderr_fd, &opened));
    *channel = opened;
    return NULL;
}

void sudo_channel_close(struct sudo_channel *channel)
{
    if (!channel->sudo)
        return;
    /* A fork of ours may share the socket, so closing it would not hang up. */
    shutdown(channel->socket, SHUT_RDWR);
    close(channel->socket);
    waitpid(channel->sudo, NULL, 0);
    *channel = (struct sudo_channel){0};
}

struct error *sudo_connect(const char *name, int *connection, struct ucred *caller)
{
    const char *user = getenv("SUDO_UID");
    if (!user || geteuid() != 0)
        return error_usage("flame runs this itself, through sudo; use 'flame record --sudo'");
    struct sockaddr_un address;
    socklen_t address_size = abstract_address(name, &address);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, address_size))
        return error_system(errno, "cannot reach the flame that ran sudo");
    if (!peer_is(fd, (uid_t)strtoul(user, NULL, 10), caller))
        return error_new("the socket does not belong to the user who ran sudo");
    *connection = take_descriptor(&fd);
    return NULL;
}

union descriptor_message {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

bool sudo_send(int socket, const void *message, size_t size, int fd)
{
    union descriptor_message control = {.bytes = {0}};
    struct iovec data = {(void *)message, size};
    struct msghdr header = {.msg_iov = &data, .msg_iovlen = 1};
    if (fd >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof fd);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
        header.msg_control = &control;
        header.msg_controllen = sizeof control;
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL)) == (ssize_t)size;
}

bool sudo_receive(int socket, void *message, size_t size, int *fd)
{
    union descriptor_message control = {.bytes = {0}};
    struct iovec data = {message, size};
    struct msghdr header = {.msg_iov = &data, .msg_iovlen = 1};
    if (fd) {
        *fd = -1;
        header.msg_control = &control;
        header.msg_controllen = CMSG_LEN(sizeof *fd);
    }
    ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_WAITALL | MSG_CMSG_CLOEXEC));
    if (fd && control.header.cmsg_type == SCM_RIGHTS &&
        control.header.cmsg_len == CMSG_LEN(sizeof *fd))
        memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
    return received == (ssize_t)size;
}
