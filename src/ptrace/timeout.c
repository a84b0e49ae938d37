#include "ptrace/timeout.h"

#include <errno.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/procfs.h"

/* Older headers lack these. They are the same on every architecture. */
enum { EPOLL_PWAIT2 = 441, ENTER_EXT_ARG = 1 << 3, ENTER_ABS_TIMER = 1 << 5, ENTER_REG = 1 << 6 };

/* struct io_uring_getevents_arg */
struct ring_wait {
    uint64_t signal_mask, sizes, timespec;
};

enum form { IN_MILLISECONDS, IN_TIMESPEC, IN_RING_WAIT };

struct timeout_argument {
    long call;
    int index;
    enum form form;
};

static const struct timeout_argument *timeout_argument(const struct system_call *call)
{
    static const struct timeout_argument known[] = {
#ifdef SYS_epoll_wait
        {SYS_epoll_wait, 3, IN_MILLISECONDS},
#endif
        {SYS_epoll_pwait, 3, IN_MILLISECONDS}, {EPOLL_PWAIT2, 3, IN_TIMESPEC},
        {SYS_rt_sigtimedwait, 2, IN_TIMESPEC}, {SYS_semtimedop, 3, IN_TIMESPEC},
        {SYS_io_getevents, 4, IN_TIMESPEC},    {SYS_io_pgetevents, 4, IN_TIMESPEC},
        {SYS_io_uring_enter, 4, IN_RING_WAIT},
    };
    if (call->number == SYS_io_uring_enter &&
        (call->arguments[3] & (ENTER_EXT_ARG | ENTER_ABS_TIMER | ENTER_REG)) != ENTER_EXT_ARG)
        return NULL;
    for (size_t i = 0; i < LENGTH_OF(known); i++)
        if (known[i].call == call->number)
            return &known[i];
    return NULL;
}

bool syscall_has_timeout_argument(const struct system_call *call)
{
    return timeout_argument(call);
}

static struct ring_wait read_ring_wait(const struct proc_task *task, uint64_t address)
{
    struct ring_wait wait = {0};
    proc_task_read(task, address, &wait, sizeof wait);
    return wait;
}

static uint64_t read_argument(const struct proc_task *task, enum form form, uint64_t value)
{
    if (form == IN_MILLISECONDS)
        return (int)value < 0 ? NEVER : (uint64_t)(int)value * MILLISECOND;
    if (form == IN_RING_WAIT)
        value = read_ring_wait(task, value).timespec;
    struct timespec time;
    if (proc_task_read(task, value, &time, sizeof time) != sizeof time || time.tv_sec > INT_MAX)
        return NEVER;
    return clock_nanoseconds(time);
}

/* The option that limits this call if its first argument is a socket, or 0. */
static int socket_option(long call)
{
    switch (call) {
    case SYS_read:
    case SYS_readv:
    case SYS_preadv2:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_accept:
    case SYS_accept4:
        return SO_RCVTIMEO;
    case SYS_write:
    case SYS_writev:
    case SYS_pwritev2:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
    case SYS_connect:
        return SO_SNDTIMEO;
    default:
        return 0;
    }
}

/* Only a copy of the descriptor shows its options. Closing the copy of a file could flush it. */
static struct syscall_timeout socket_timeout(const struct proc_task *task,
                                             const struct system_call *call)
{
    const struct syscall_timeout none = {NEVER};
    int option = socket_option(call->number);
    if (!option || !S_ISSOCK(proc_task_descriptor(task, call->arguments[0]).st_mode))
        return none;
    AUTO_CLOSE int process =
        (int)syscall(SYS_pidfd_open, procfs_status_number(task->tid, "Tgid"), 0);
    AUTO_CLOSE int copy = (int)syscall(SYS_pidfd_getfd, process, (int)call->arguments[0], 0);
    struct timeval time = {0};
    int domain = 0;
    getsockopt(copy, SOL_SOCKET, option, &time, &(socklen_t){sizeof time});
    getsockopt(copy, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain});
    if ((!time.tv_sec && !time.tv_usec) || time.tv_sec > INT_MAX)
        return none;
    return (struct syscall_timeout){
        (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND,
        call->number == SYS_connect && domain != AF_UNIX ? -EINPROGRESS : -EAGAIN};
}

struct syscall_timeout syscall_timeout(const struct proc_task *task, const struct system_call *call)
{
    const struct timeout_argument *argument = timeout_argument(call);
    if (!argument)
        return socket_timeout(task, call);
    return (struct syscall_timeout){
        read_argument(task, argument->form, call->arguments[argument->index])};
}

void syscall_set_deadline(const struct proc_task *task, uint64_t sp, struct system_call *call,
                          uint64_t deadline)
{
    const struct timeout_argument *argument = timeout_argument(call);
    uint64_t *value = &call->arguments[argument->index];
    const struct timespec left = clock_until(deadline);
    if (argument->form == IN_MILLISECONDS) {
        *value = howmany(clock_nanoseconds(left), MILLISECOND);
        return;
    }
    uint64_t copy = proc_task_push(task, sp, &left, sizeof left);
    if (copy && argument->form == IN_RING_WAIT) {
        struct ring_wait wait = read_ring_wait(task, *value);
        wait.timespec = copy;
        copy = proc_task_push(task, sp - sizeof left, &wait, sizeof wait);
    }
    *value = copy ?: *value;
}
