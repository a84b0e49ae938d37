#include "ptrace/remainder.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include "base/procfs.h"
#include "base/text.h"

enum {
    MEMORY_DEVICES = 1, /* the major number of /dev/zero and /dev/urandom */
    LARGEST_TRANSFER = 0x7ffff000,
    OFFSET_ARGUMENT = 3, /* of pread() and all its relatives */
};

static bool is_pipe(const struct proc_task *task, uint64_t fd)
{
    return S_ISFIFO(proc_task_descriptor(task, fd).st_mode);
}

/* A regular file takes less only when it is full, and asking again could raise SIGXFSZ. */
static bool is_stream(const struct proc_task *task, uint64_t fd)
{
    mode_t mode = proc_task_descriptor(task, fd).st_mode;
    return S_ISFIFO(mode) || S_ISSOCK(mode) || S_ISCHR(mode);
}

static bool is_endless_source(const struct proc_task *task, uint64_t fd)
{
    struct stat status = proc_task_descriptor(task, fd);
    return S_ISCHR(status.st_mode) && major(status.st_rdev) == MEMORY_DEVICES &&
           minor(status.st_rdev) < 10; /* not /dev/kmsg, which gives a record at a time */
}

enum socket_kind { SOCKET_OF_MESSAGES, SOCKET_TCP, SOCKET_UNIX_STREAM };

static enum socket_kind socket_kind(const struct proc_task *task, uint64_t fd)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", task->tid, (int)fd);
    char protocol[32] = "";
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    if (text_starts_with(protocol, "TCP") || text_starts_with(protocol, "MPTCP"))
        return SOCKET_TCP;
    return strcmp(protocol, "UNIX-STREAM") ? SOCKET_OF_MESSAGES : SOCKET_UNIX_STREAM;
}

/* Asking a socket of messages for the rest would splice the next message onto this one. */
static bool waits_for_all(const struct proc_task *task, uint64_t fd, uint64_t flags)
{
    return (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
           socket_kind(task, fd) != SOCKET_OF_MESSAGES;
}

static bool reduce(uint64_t *count, uint64_t done)
{
    if (done >= *count)
        return false;
    *count -= done;
    return true;
}

static bool skip_items(uint64_t *address, uint64_t *count, uint64_t done, size_t item_size)
{
    *address += done * item_size;
    return reduce(count, done);
}

/* The part of a vector's first unfinished buffer that is left after `done` bytes. */
static struct iovec rest_of_vector(const struct proc_task *task, uint64_t address, uint64_t count,
                                   uint64_t done)
{
    struct iovec parts[IOV_MAX];
    size_t size = proc_task_read(task, address, parts, MIN(count, IOV_MAX) * sizeof *parts);
    for (size_t i = 0; i < size / sizeof *parts; i++) {
        if (done < parts[i].iov_len)
            return (struct iovec){(char *)parts[i].iov_base + done, parts[i].iov_len - done};
        done -= parts[i].iov_len;
    }
    return (struct iovec){0};
}

/* The read() and write() families, which differ in three ways. */
struct transfer {
    long call;
    bool is_read, is_vector, has_offset;
};

static const struct transfer transfers[] = {
    {SYS_read, true, false, false},   {SYS_write, false, false, false},
    {SYS_pread64, true, false, true}, {SYS_pwrite64, false, false, true},
    {SYS_readv, true, true, false},   {SYS_writev, false, true, false},
    {SYS_preadv, true, true, true},   {SYS_pwritev, false, true, true},
    {SYS_preadv2, true, true, true},  {SYS_pwritev2, false, true, true},
};

static bool rest_of_transfer(const struct proc_task *task, uint64_t sp,
                             const struct transfer *transfer, uint64_t *arguments, uint64_t done)
{
    struct iovec rest = {0};
    if (transfer->is_vector)
        rest = rest_of_vector(task, arguments[1], arguments[2], done);
    if (transfer->is_vector ? !rest.iov_len : !skip_items(&arguments[1], &arguments[2], done, 1))
        return false;
    if (!(transfer->is_read ? is_endless_source : is_stream)(task, arguments[0]))
        return false;
    if (transfer->has_offset && arguments[OFFSET_ARGUMENT] != UINT64_MAX)
        arguments[OFFSET_ARGUMENT] += done;
    if (!transfer->is_vector)
        return true;
    arguments[1] = proc_task_push(task, sp, &rest, sizeof rest);
    arguments[2] = 1;
    return arguments[1];
}

/* The first part has carried the address and the control data. */
static bool rest_of_message(const struct proc_task *task, struct system_call *call, uint64_t done)
{
    bool is_send = call->number == SYS_sendmsg;
    uint64_t fd = call->arguments[0];
    uint64_t flags = call->arguments[2];
    struct msghdr message;
    if (proc_task_read(task, call->arguments[1], &message, sizeof message) != sizeof message)
        return false;
    struct iovec rest = rest_of_vector(task, (uint64_t)message.msg_iov, message.msg_iovlen, done);
    *call = (struct system_call){is_send ? SYS_sendto : SYS_recvfrom,
                                 {fd, (uint64_t)rest.iov_base, rest.iov_len, flags}};
    if (is_send || !rest.iov_len)
        return rest.iov_len;
    /* The kernel has overwritten the size of the control buffer, so descriptors that came with the
     * rest would be lost. */
    bool may_get_descriptors = message.msg_control || (message.msg_flags & MSG_CTRUNC);
    return waits_for_all(task, fd, flags) &&
           !(may_get_descriptors && socket_kind(task, fd) == SOCKET_UNIX_STREAM);
}

/* On a stream the last message may have gone in part, and the next must not follow it. */
static bool rest_of_messages(const struct proc_task *task, struct system_call *call, uint64_t done)
{
    uint64_t *arguments = call->arguments;
    arguments[2] = MIN((uint32_t)arguments[2], IOV_MAX);
    struct timespec left; /* the kernel keeps it up to date */
    bool is_late = call->number == SYS_recvmmsg && arguments[4] &&
                   proc_task_read(task, arguments[4], &left, sizeof left) == sizeof left &&
                   !left.tv_sec && !left.tv_nsec;
    return !is_late && !(arguments[3] & (MSG_WAITFORONE | MSG_DONTWAIT)) &&
           skip_items(&arguments[1], &arguments[2], done, sizeof(struct mmsghdr)) &&
           socket_kind(task, arguments[0]) == SOCKET_OF_MESSAGES;
}

/* It returns how many requests it submitted, even if its wait for completions was interrupted.
 * Waiting again costs nothing if they have come, except that a request of type IORING_OP_TIMEOUT
 * ends a wait without them. */
static bool rest_of_io_uring_enter(const struct proc_task *task, uint64_t *arguments, uint64_t done)
{
    if (done != (uint32_t)arguments[1] || !(uint32_t)arguments[2] ||
        !(arguments[3] & IORING_ENTER_GETEVENTS))
        return false;
    arguments[1] = 0;
    AUTO_FREE char *ring = procfs_read("/proc/%d/fdinfo/%d", task->tid, (int)arguments[0]);
    return !ring || !strstr(ring, "res:-62,"); /* a completion with ETIME */
}

bool syscall_remainder(const struct proc_task *task, uint64_t sp, struct system_call *call,
                       uint64_t done)
{
    uint64_t *arguments = call->arguments;
    if (call->number == SYS_io_uring_enter)
        return rest_of_io_uring_enter(task, arguments, done);
    if (!done || done >= LARGEST_TRANSFER)
        return false;
    for (size_t i = 0; i < LENGTH_OF(transfers); i++)
        if (transfers[i].call == call->number)
            return rest_of_transfer(task, sp, &transfers[i], arguments, done);
    switch (call->number) {
    case SYS_getrandom:
        return skip_items(&arguments[0], &arguments[1], done, 1);
    case SYS_sendto:
        return skip_items(&arguments[1], &arguments[2], done, 1);
    case SYS_recvfrom:
        return skip_items(&arguments[1], &arguments[2], done, 1) &&
               waits_for_all(task, arguments[0], arguments[3]);
    case SYS_sendmsg:
    case SYS_recvmsg:
        return rest_of_message(task, call, done);
    case SYS_sendmmsg:
    case SYS_recvmmsg:
        return rest_of_messages(task, call, done);
    /* The kernel has advanced the offsets of the next three. Into a pipe they move only what fits,
     * and out of a pipe only what is there. */
    case SYS_sendfile:
        return reduce(&arguments[3], done) && !is_pipe(task, arguments[0]);
    case SYS_copy_file_range:
        return reduce(&arguments[4], done);
    case SYS_splice:
        arguments[5] |= SPLICE_F_NONBLOCK;
        return reduce(&arguments[4], done) && !is_pipe(task, arguments[2]);
    case SYS_io_getevents:
    case SYS_io_pgetevents:
        return reduce(&arguments[1], done) &&
               skip_items(&arguments[3], &arguments[2], done, sizeof(struct io_event));
    default:
        return false;
    }
}
