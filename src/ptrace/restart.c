#include "ptrace/restart.h"

#include <errno.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include "base/clock.h"
#include "base/text.h"

enum {
    EPOLL_PWAIT2 = 441, /* on every architecture; older headers lack it */
    MEMORY_DEVICES = 1, /* the major number of /dev/zero and /dev/urandom */
    LARGEST_TRANSFER = 0x7ffff000,
    RED_ZONE = 128,
    /* ERESTARTSYS to ERESTART_RESTARTBLOCK, which only a tracer sees. */
    FIRST_RESTART_CODE = 512,
    LAST_RESTART_CODE = 516,
};

struct time_limit {
    long call;
    int argument;
    bool is_timespec; /* else milliseconds */
};

static const struct time_limit *time_limit_of(const struct system_call *call)
{
    static const struct time_limit limits[] = {
#ifdef SYS_epoll_wait
        {SYS_epoll_wait, 3, false},
#endif
        {SYS_epoll_pwait, 3, false}, {EPOLL_PWAIT2, 3, true},     {SYS_rt_sigtimedwait, 2, true},
        {SYS_semtimedop, 3, true},   {SYS_io_getevents, 4, true},
    };
    for (size_t i = 0; i < LENGTH_OF(limits); i++)
        if (limits[i].call == call->number)
            return &limits[i];
    return NULL;
}

static uint64_t find_deadline(const struct proc_task *task, const struct system_call *call,
                              uint64_t since)
{
    const struct time_limit *limit = time_limit_of(call);
    if (!limit)
        return NEVER;
    uint64_t value = call->arguments[limit->argument];
    if (!limit->is_timespec)
        return (int)value < 0 ? NEVER : since + (uint64_t)(int)value * MILLISECOND;
    struct timespec time;
    if (proc_task_read(task, value, &time, sizeof time) != sizeof time || time.tv_sec > INT_MAX)
        return NEVER;
    return since + (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static void shorten_time_limit(const struct syscall_restart *restart, const struct proc_task *task,
                               struct system_call *call)
{
    const struct time_limit *limit = time_limit_of(call);
    const struct timespec left = clock_until(restart->deadline);
    uint64_t spare_stack = restart->interrupted.sp - RED_ZONE - sizeof left;
    if (!limit->is_timespec)
        call->arguments[limit->argument] =
            howmany((uint64_t)left.tv_sec * SECOND + (uint64_t)left.tv_nsec, MILLISECOND);
    else if (proc_task_write(task, spare_stack, &left, sizeof left))
        call->arguments[limit->argument] = spare_stack;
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

static struct stat describe_descriptor(const struct proc_task *task, uint64_t fd)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", task->tid, (int)fd);
    struct stat status;
    return stat(path, &status) ? (struct stat){0} : status;
}

/* A regular file takes less only when it is full, and asking again could raise SIGXFSZ. */
static bool is_stream(const struct proc_task *task, uint64_t fd)
{
    mode_t mode = describe_descriptor(task, fd).st_mode;
    return S_ISFIFO(mode) || S_ISSOCK(mode) || S_ISCHR(mode);
}

static bool is_endless_source(const struct proc_task *task, uint64_t fd)
{
    struct stat status = describe_descriptor(task, fd);
    return S_ISCHR(status.st_mode) && major(status.st_rdev) == MEMORY_DEVICES &&
           minor(status.st_rdev) < 10; /* not /dev/kmsg, which gives a record at a time */
}

/* Asking a socket of messages for the rest would splice the next message onto this one. */
static bool is_byte_socket(const struct proc_task *task, uint64_t fd)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", task->tid, (int)fd);
    char protocol[32] = "";
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return text_starts_with(protocol, "TCP") || !strcmp(protocol, "UNIX-STREAM");
}

static bool skip_bytes(uint64_t *address_and_size, uint64_t done)
{
    if (done >= address_and_size[1])
        return false;
    address_and_size[0] += done;
    address_and_size[1] -= done;
    return true;
}

/* Turns a call that would have moved all its data into one for the next of it. */
static bool continue_transfer(const struct proc_task *task, struct system_call *call, uint64_t done)
{
    uint64_t *arguments = call->arguments;
    uint64_t fd = arguments[0];
    struct msghdr message;
    struct iovec rest;
    switch (call->number) {
    case SYS_write:
        return skip_bytes(arguments + 1, done) && is_stream(task, fd);
    case SYS_read:
        return skip_bytes(arguments + 1, done) && is_endless_source(task, fd);
    case SYS_getrandom:
        return skip_bytes(arguments, done);
    case SYS_sendto:
        return skip_bytes(arguments + 1, done);
    case SYS_recvfrom:
        return (arguments[3] & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
               skip_bytes(arguments + 1, done) && is_byte_socket(task, fd);
    case SYS_writev:
        rest = rest_of_vector(task, arguments[1], arguments[2], done);
        *call = (struct system_call){SYS_write, {fd, (uint64_t)rest.iov_base, rest.iov_len}};
        return rest.iov_len && is_stream(task, fd);
    case SYS_sendmsg:
        if (proc_task_read(task, arguments[1], &message, sizeof message) != sizeof message)
            return false;
        rest = rest_of_vector(task, (uint64_t)message.msg_iov, message.msg_iovlen, done);
        *call = (struct system_call){SYS_sendto,
                                     {fd, (uint64_t)rest.iov_base, rest.iov_len, arguments[2]}};
        return rest.iov_len;
    default:
        return false;
    }
}

static void rewind_to(const struct syscall_restart *restart, const struct proc_task *task,
                      const struct system_call *call)
{
    struct ptrace_registers registers = restart->interrupted;
    ptrace_registers_rewind(&registers, call);
    ptrace_registers_write(task->tid, &registers);
}

/* False if nothing is left to do. */
static bool call_again(struct syscall_restart *restart, const struct proc_task *task)
{
    struct system_call next = restart->call;
    if (restart->result == -EINTR) {
        /* The descriptor is closed all the same, and its number may be another's by now. */
        if (next.number == SYS_close)
            return false;
        if (restart->deadline != NEVER)
            shorten_time_limit(restart, task, &next);
    } else if (restart->result <= 0 || restart->result >= LARGEST_TRANSFER ||
               !continue_transfer(task, &next, (uint64_t)restart->result)) {
        return false;
    }
    rewind_to(restart, task, &next);
    restart->state = RESTART_REWOUND;
    return true;
}

static void give_result(struct syscall_restart *restart, const struct proc_task *task)
{
    ptrace_registers_set_result(&restart->interrupted, restart->result);
    ptrace_registers_write(task->tid, &restart->interrupted);
    restart->state = RESTART_IDLE;
}

void restart_begin(struct syscall_restart *restart, const struct proc_task *task,
                   const struct ptrace_registers *registers, const struct system_call *asleep_in,
                   uint64_t since)
{
    if (restart->state != RESTART_IDLE || registers->is_32_bit ||
        !ptrace_registers_ending_call(registers, asleep_in, &restart->call))
        return;
    restart->interrupted = *registers;
    restart->result = ptrace_registers_result(registers);
    restart->deadline = find_deadline(task, &restart->call, asleep_in ? since : clock_now());
    call_again(restart, task);
}

void restart_step(struct syscall_restart *restart, const struct proc_task *task,
                  const struct ptrace_registers *registers)
{
    if (restart->state != RESTART_IN_CALL) {
        /* A call that is made just as it was needs no watching. */
        bool is_changed = restart->result != -EINTR || restart->deadline != NEVER;
        restart->state =
            restart->state == RESTART_REWOUND && is_changed ? RESTART_IN_CALL : RESTART_IDLE;
        return;
    }
    int64_t result = ptrace_registers_result(registers);
    bool goes_on =
        result == -EINTR || (-result >= FIRST_RESTART_CODE && -result <= LAST_RESTART_CODE);
    if (!goes_on && restart->result == -EINTR) {
        restart->result = result;
    } else if (result > 0) {
        restart->result += result;
        goes_on = true;
    }
    if (!goes_on || !call_again(restart, task))
        give_result(restart, task);
}

void restart_cancel(struct syscall_restart *restart, const struct proc_task *task)
{
    if (restart->state == RESTART_REWOUND)
        give_result(restart, task);
}

void restart_finish(struct syscall_restart *restart, const struct proc_task *task)
{
    if (restart->state == RESTART_REWOUND && restart->result == -EINTR) {
        rewind_to(restart, task, &restart->call);
        restart->state = RESTART_IDLE;
    }
    restart_cancel(restart, task);
}
