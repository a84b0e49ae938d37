/* cut_calls MODE: makes system calls that a tracer's stops would cut short, as a program does that
 * expects no signal. Exits with 0 if each did what it does without a tracer. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "burn.h"

enum { SIZE = 1 << 20, THIRD = SIZE / 3, BLOCKS = 150, LIMIT_MILLISECONDS = 300 };
enum { STATUS_UNSUPPORTED = 77 };

static unsigned char block[SIZE], received[SIZE];

#define EXPECT(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "failed: %s (%m)\n", #condition), exit(1)))

static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}

/* A child that signals us every 40 ms, for ten seconds at most. */
static pid_t pester(int signal)
{
    pid_t parent = getpid();
    pid_t child = fork();
    for (int i = 0; !child && i < 250 && !usleep(40000) && getppid() == parent; i++)
        kill(parent, signal);
    if (!child)
        _exit(0);
    return child;
}

static void stop_pestering(pid_t child)
{
    EXPECT(waitpid(child, NULL, WNOHANG) == 0);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

static void wait_briefly(void)
{
    int epoll = epoll_create1(0);
    for (int i = 0; i < 300; i++) {
        BURN_LOOP(ITERATIONS_PER_UNIT / 10);
        for (int j = 0; j < 200; j++)
            EXPECT(epoll_wait(epoll, &(struct epoll_event){0}, 1, j == 0) == 0);
    }
}

static void wait_briefly_until_input_ends(void)
{
    while (!poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0))
        wait_briefly();
}

/* A time limit that began anew at each signal would last until the signals end. */
static void wait_through_ignored_signals(void)
{
    pid_t child = pester(SIGWINCH);
    double start = now();
    EXPECT(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, LIMIT_MILLISECONDS) == 0);
    EXPECT(now() - start >= LIMIT_MILLISECONDS / 1e3);
    sigset_t none;
    sigemptyset(&none);
    const struct timespec limit = {.tv_nsec = LIMIT_MILLISECONDS * 1000000L};
    EXPECT(sigtimedwait(&none, NULL, &limit) < 0 && errno == EAGAIN);
    EXPECT(now() - start >= 2 * LIMIT_MILLISECONDS / 1e3);
    stop_pestering(child);
}

/* The call has the usual limit. One that began anew at each signal would outlast the signals. */
#define EXPECT_AFTER_LIMIT(condition)                            \
    do {                                                         \
        double start = now();                                    \
        EXPECT(condition);                                       \
        EXPECT(now() - start >= 0.9 * LIMIT_MILLISECONDS / 1e3); \
    } while (0)

static void wait_on_sockets(void)
{
    pid_t child = pester(SIGWINCH);
    int ends[2];
    EXPECT(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    const struct timeval limit = {.tv_usec = LIMIT_MILLISECONDS * 1000L};
    EXPECT(!setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit));
    EXPECT_AFTER_LIMIT(read(ends[0], received, 1) < 0 && errno == EAGAIN);
    EXPECT(write(ends[1], block, 3) == 3);
    EXPECT_AFTER_LIMIT(recv(ends[0], received, 9, MSG_WAITALL) == 3);
    stop_pestering(child);
}

static void receive_datagrams(void)
{
    enum { COUNT = 4 };
    pid_t child = pester(SIGWINCH);
    int ends[2];
    EXPECT(!socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
    if (!fork()) {
        for (char i = 0; i < COUNT; i++)
            EXPECT(!usleep(60000) && write(ends[1], &i, 1) == 1);
        _exit(0);
    }
    struct iovec parts[COUNT];
    struct mmsghdr messages[COUNT];
    for (int i = 0; i < COUNT; i++) {
        parts[i] = (struct iovec){received + i, 1};
        messages[i] = (struct mmsghdr){{.msg_iov = &parts[i], .msg_iovlen = 1}, 0};
    }
    EXPECT(recvmmsg(ends[0], messages, COUNT, 0, NULL) == COUNT);
    EXPECT(!memcmp(received, "\0\1\2\3", COUNT));
    stop_pestering(child);
}

static void wait_for_aio(void)
{
    pid_t child = pester(SIGWINCH);
    aio_context_t context = 0;
    EXPECT(!syscall(SYS_io_setup, 2, &context));
    struct io_event events[2];
    const struct timespec limit = {.tv_nsec = LIMIT_MILLISECONDS * 1000000L};
    EXPECT_AFTER_LIMIT(!syscall(SYS_io_pgetevents, context, 1, 2, events, &limit, NULL));
    struct iocb request = {.aio_lio_opcode = IOCB_CMD_PREAD,
                           .aio_fildes = open("/proc/self/exe", O_RDONLY),
                           .aio_buf = (long)received,
                           .aio_nbytes = 1};
    EXPECT(syscall(SYS_io_submit, context, 1, &(struct iocb *){&request}) == 1);
    EXPECT_AFTER_LIMIT(syscall(SYS_io_getevents, context, 2, 2, events, &limit) == 1);
    stop_pestering(child);
}

static void wait_for_io_uring(void)
{
    struct io_uring_params layout = {0};
    int ring = syscall(SYS_io_uring_setup, 4, &layout);
    if (ring < 0)
        exit(STATUS_UNSUPPORTED);
    pid_t child = pester(SIGWINCH);
    char *queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *requests =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
    const struct timespec limit = {.tv_nsec = LIMIT_MILLISECONDS * 1000000L};
    const struct io_uring_getevents_arg wait = {.ts = (long)&limit};
    const int flags = IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG;
    EXPECT_AFTER_LIMIT(syscall(SYS_io_uring_enter, ring, 0, 1, flags, &wait, sizeof wait) < 0 &&
                       errno == ETIME);

    /* One request completes at once, and the other after the limit. */
    requests[0] = (struct io_uring_sqe){.opcode = IORING_OP_NOP};
    requests[1] =
        (struct io_uring_sqe){.opcode = IORING_OP_TIMEOUT, .addr = (long)&limit, .len = 1};
    ((unsigned *)(queues + layout.sq_off.array))[1] = 1;
    *(unsigned *)(queues + layout.sq_off.tail) = 2;
    EXPECT_AFTER_LIMIT(syscall(SYS_io_uring_enter, ring, 2, 2, IORING_ENTER_GETEVENTS, 0, 0) == 2);
    EXPECT(*(unsigned *)(queues + layout.cq_off.tail) == 2);
    stop_pestering(child);
}

static void handle(int signal)
{
    (void)signal;
}

static void be_interrupted(void)
{
    sigaction(SIGWINCH, &(struct sigaction){.sa_handler = handle}, NULL);
    pid_t child = pester(SIGWINCH);
    EXPECT(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1) < 0 && errno == EINTR);
    int ends[2];
    EXPECT(!pipe(ends));
    EXPECT(write(ends[1], block, SIZE) == fcntl(ends[1], F_GETPIPE_SZ));
    stop_pestering(child);
}

static void lose_the_reader(void)
{
    signal(SIGPIPE, SIG_IGN);
    int ends[2];
    EXPECT(!pipe(ends));
    if (!fork())
        _exit(read(ends[0], received, 1) != 1 || usleep(50000));
    close(ends[0]);
    EXPECT(write(ends[1], block, SIZE) == fcntl(ends[1], F_GETPIPE_SZ));
    EXPECT(write(ends[1], block, SIZE) < 0 && errno == EPIPE);
    wait(NULL);
}

/* The kernel restarts a write to a full pipe by itself. Some of these signals come just after it
 * has set the registers up for that, when they look like those of a write that returned 1. */
static void write_through_a_flood(void)
{
    int ends[2];
    EXPECT(!pipe(ends));
    int capacity = fcntl(ends[1], F_GETPIPE_SZ);
    EXPECT(write(ends[1], block, capacity) == capacity);
    pid_t parent = getpid();
    if (!fork()) {
        close(ends[1]);
        for (int i = 0; i < 20000; i++) {
            kill(parent, SIGWINCH);
            for (double end = now() + i % 40 * 1e-6; now() < end;)
                continue;
        }
        EXPECT(read(ends[0], received, capacity) == capacity);
        EXPECT(read(ends[0], received, SIZE) == 4 && !memcmp(received, "once", 4));
        _exit(0);
    }
    EXPECT(write(ends[1], "once", 4) == 4);
    int status;
    EXPECT(wait(&status) > 0 && !status);
}

static void read_devices(void)
{
    int zero = open("/dev/zero", O_RDONLY);
    int noise = open("/dev/urandom", O_RDONLY);
    for (int i = 0; i < 40; i++) {
        EXPECT(read(noise, received, SIZE) == SIZE);
        struct iovec parts[] = {{received, THIRD}, {received + THIRD, SIZE - THIRD}};
        EXPECT((i % 2 ? readv(noise, parts, 2) : pread(noise, received, SIZE, 0)) == SIZE);
        EXPECT(getrandom(received, SIZE, 0) == SIZE);
        for (int j = 0; j < 40; j++)
            EXPECT(read(zero, received, SIZE) == SIZE);
        EXPECT(!received[0] && !memcmp(received, received + 1, SIZE - 1));
    }
}

static _Noreturn void receive_blocks(int fd, int is_socket, long count, long delay_milliseconds)
{
    usleep(delay_milliseconds * 1000);
    for (long i = 0; i < count; i++) {
        struct iovec parts[] = {{received, THIRD}, {received + THIRD, SIZE - THIRD}};
        struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
        memset(received, 0, SIZE);
        if (is_socket)
            EXPECT((i % 2 ? recvmsg(fd, &message, MSG_WAITALL)
                          : recv(fd, received, SIZE, MSG_WAITALL)) == SIZE);
        for (ssize_t done = 0, length = 0; !is_socket && done < SIZE; done += length)
            EXPECT((length = read(fd, received + done, SIZE - done)) > 0);
        EXPECT(!memcmp(block, received, SIZE));
    }
    EXPECT(read(fd, received, 1) == 0);
    _exit(0);
}

static ssize_t send_block(const char *call, int fd)
{
    struct iovec parts[] = {
        {block, THIRD}, {block, 0}, {block + THIRD, 1}, {block + THIRD + 1, SIZE - THIRD - 1}};
    if (!strcmp(call, "writev"))
        return writev(fd, parts, 4);
    if (!strcmp(call, "pwritev2"))
        return pwritev2(fd, parts, 4, -1, 0);
    if (!strcmp(call, "sendfile")) {
        static int file;
        if (!file)
            EXPECT(write(file = memfd_create("block", 0), block, SIZE) == SIZE);
        return sendfile(fd, file, &(off_t){0}, SIZE);
    }
    if (!strcmp(call, "splice")) {
        int ends[2];
        EXPECT(!pipe(ends) && fcntl(ends[1], F_SETPIPE_SZ, SIZE) == SIZE);
        EXPECT(write(ends[1], block, SIZE) == SIZE);
        ssize_t moved = splice(ends[0], NULL, fd, NULL, 2 * SIZE, 0);
        EXPECT(!close(ends[0]) && !close(ends[1]));
        return moved;
    }
    if (!strcmp(call, "sendmsg"))
        return sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 4}, 0);
    return !strcmp(call, "send") ? send(fd, block, SIZE, 0) : write(fd, block, SIZE);
}

/* write|writev|pwritev2|send|sendmsg|sendfile|splice [BLOCKS [MILLISECONDS before the reader
 * starts]] */
static void transfer(const char *call, long count, long delay_milliseconds)
{
    for (size_t i = 0; i < SIZE; i++)
        block[i] = i % 251;
    int ends[2];
    int is_socket = *call == 's';
    EXPECT(!(is_socket ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)));
    pid_t reader = fork();
    close(ends[reader ? 0 : 1]);
    if (!reader)
        receive_blocks(ends[0], is_socket, count, delay_milliseconds);
    for (long i = 0; i < count; i++)
        EXPECT(send_block(call, ends[1]) == SIZE);
    close(ends[1]);
    int status;
    EXPECT(waitpid(reader, &status, 0) == reader && !status);
}

int main(int argc, char **argv)
{
    EXPECT(argc > 1);
    if (!strcmp(argv[1], "epoll"))
        wait_briefly();
    else if (!strcmp(argv[1], "server"))
        wait_briefly_until_input_ends();
    else if (!strcmp(argv[1], "ignored"))
        wait_through_ignored_signals();
    else if (!strcmp(argv[1], "sockets"))
        wait_on_sockets();
    else if (!strcmp(argv[1], "datagrams"))
        receive_datagrams();
    else if (!strcmp(argv[1], "aio"))
        wait_for_aio();
    else if (!strcmp(argv[1], "io_uring"))
        wait_for_io_uring();
    else if (!strcmp(argv[1], "flood"))
        write_through_a_flood();
    else if (!strcmp(argv[1], "handled"))
        be_interrupted();
    else if (!strcmp(argv[1], "broken"))
        lose_the_reader();
    else if (!strcmp(argv[1], "devices"))
        read_devices();
    else
        transfer(argv[1], argument(argc, argv, 2, BLOCKS), argument(argc, argv, 3, 0));
    return 0;
}
