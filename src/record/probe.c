#include "record/probe.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/procfs.h"
#include "base/units.h"
#include "perf/helper.h"
#include "perf/refusal.h"
#include "perf/ring.h"
#include "ptrace/refusal.h"
#include "ptrace/sampler.h"
#include "sample/host.h"

#define LONGEST_SPIN (100 * MILLISECOND) /* of CPU time */
#define LONGEST_TRACING (5 * SECOND)

enum { FREQUENCY = 997, USUAL_RING = 8 << 20, SMALL_STACK_COPY = 512 };

static PRINTF_LIKE(2) struct probe failure(enum obstacle obstacle, const char *format, ...)
{
    struct probe probe = {obstacle};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(probe.cause, sizeof probe.cause, format, arguments);
    va_end(arguments);
    return probe;
}

static struct probe blocked_call(const char *call, int code, enum obstacle filtered,
                                 enum obstacle missing)
{
    if (procfs_status_number(getpid(), "Seccomp") > 0)
        return failure(filtered, "a seccomp filter refuses %s (%s)", call, strerror(code));
    return failure(missing, "this kernel or sandbox has no %s (%s)", call, strerror(code));
}

static struct perf_request clock_request(uint32_t flags)
{
    return (struct perf_request){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .flags = PERF_WITH_USER | PERF_WITH_CHAIN | flags,
        .frequency = FREQUENCY,
        .stack_bytes = SMALL_STACK_COPY,
        .ring_pages = PERF_FEWEST_RING_PAGES,
        .tid = getpid(),
        .cpu = -1,
    };
}

static struct probe perf_refused(int code, const struct perf_request *request)
{
    if (perf_call_is_blocked())
        return blocked_call("perf_event_open", code, OBSTACLE_PERF_FILTERED, OBSTACLE_PERF_MISSING);
    if (code != EACCES && code != EPERM && request->type == PERF_TYPE_HARDWARE)
        return failure(OBSTACLE_NO_COUNTER, "this machine has none that can sample");
    if (code != EACCES && code != EPERM)
        return failure(OBSTACLE_PERF_MISSING, "the kernel cannot sample cpu-clock (%s)",
                       strerror(code));
    long level = host_kernel_setting("perf_event_paranoid", 0);
    long needed = request->flags & PERF_WITH_KERNEL ? 1 : 2;
    needed = request->tid < 0 ? 0 : needed;
    if (level > needed)
        return failure(needed ? OBSTACLE_PARANOID : OBSTACLE_PARANOID_FOR_MACHINE,
                       "kernel.perf_event_paranoid is %ld, and this needs %ld or less", level,
                       needed);
    return failure(OBSTACLE_PERF_DENIED, "a security module refuses perf_event_open (%s)",
                   strerror(code));
}

static struct probe short_of_locked_memory(const char *wanted)
{
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    return failure(OBSTACLE_LOCKED_MEMORY,
                   "too little locked memory for %s: 'ulimit -l' is %s, and "
                   "kernel.perf_event_mlock_kb is %ld",
                   wanted, format_bytes(limit.rlim_cur).text,
                   host_kernel_setting("perf_event_mlock_kb", 0));
}

static bool fires(struct perf_ring *ring)
{
    ioctl(ring->fd, PERF_EVENT_IOC_ENABLE, 0);
    uint64_t end = clock_read(CLOCK_THREAD_CPUTIME_ID) + LONGEST_SPIN;
    while (clock_read(CLOCK_THREAD_CPUTIME_ID) < end) {
        /* This clock is read in user space, which may be all that the event sees. */
        for (uint64_t pause = clock_now() + MILLISECOND; clock_now() < pause;)
            continue;
        for (perf_ring_refresh(ring); perf_ring_peek(ring); perf_ring_pop(ring))
            if (ring->record.event.kind == EVENT_SAMPLE)
                return true;
    }
    return false;
}

/* Takes over `opened`, which is a descriptor or a negative errno. */
static struct probe try_event(int opened, const struct perf_request *request)
{
    AUTO_CLOSE int fd = opened;
    if (fd < 0)
        return perf_refused(-opened, request);
    AUTO(perf_ring_unmap) struct perf_ring ring = {0};
    if (!perf_ring_map(&ring, fd, request))
        return short_of_locked_memory("any ring");
    if (fires(&ring))
        return (struct probe){0};
    bool is_clock = request->type == PERF_TYPE_SOFTWARE;
    return failure(is_clock ? OBSTACLE_SILENT_CLOCK : OBSTACLE_SILENT_COUNTER,
                   "%s opens but never fires", is_clock ? "cpu-clock" : "cycles");
}

static struct probe try_request(struct perf_request request)
{
    return try_event(perf_request_open(&request), &request);
}

struct probe probe_user_space(void)
{
    return try_request(clock_request(0));
}

struct probe probe_kernel(void)
{
    return try_request(clock_request(PERF_WITH_KERNEL));
}

struct probe probe_hardware_counter(void)
{
    struct perf_request request = clock_request(0);
    request.type = PERF_TYPE_HARDWARE;
    request.config = PERF_COUNT_HW_CPU_CYCLES;
    return try_request(request);
}

/* Opening is enough: other people's processes are not ours to sample for a probe. */
struct probe probe_whole_machine(void)
{
    struct perf_request request = clock_request(PERF_WITH_KERNEL);
    request.tid = -1;
    request.cpu = sched_getcpu();
    AUTO_CLOSE int fd = perf_request_open(&request);
    return fd < 0 ? perf_refused(-fd, &request) : (struct probe){0};
}

struct probe probe_locked_memory(void)
{
    AUTO_FREE cpu_list cpus = {0};
    host_online_cpus(&cpus);
    AUTO_FREE struct perf_ring *rings = xcalloc(cpus.count, sizeof *rings);
    struct perf_request request = clock_request(0);
    request.ring_pages = USUAL_RING / (uint32_t)getpagesize();
    struct probe probe = {0};
    for (size_t i = 0; i < cpus.count && !probe.obstacle; i++) {
        AUTO_CLOSE int fd = perf_request_open(&request);
        if (fd < 0)
            probe = perf_refused(-fd, &request);
        else if (!perf_ring_map(&rings[i], fd, &request))
            probe = short_of_locked_memory("8 MiB on each CPU");
    }
    for (size_t i = 0; i < cpus.count; i++)
        perf_ring_unmap(&rings[i]);
    return probe;
}

struct probe probe_kernel_names(void)
{
    FILE *symbols = fopen("/proc/kallsyms", "re");
    if (!symbols)
        return failure(OBSTACLE_HIDDEN_ADDRESSES, "cannot open /proc/kallsyms (%s)",
                       strerror(errno));
    bool has_address = false;
    for (char line[BUFSIZ]; !has_address && fgets(line, sizeof line, symbols);)
        has_address = strtoull(line, NULL, 16);
    fclose(symbols);
    if (has_address)
        return (struct probe){0};
    return failure(OBSTACLE_HIDDEN_ADDRESSES,
                   "/proc/kallsyms shows no addresses: kernel.kptr_restrict is %ld, and "
                   "kernel.perf_event_paranoid is %ld",
                   host_kernel_setting("kptr_restrict", 0),
                   host_kernel_setting("perf_event_paranoid", 0));
}

struct probe probe_sudo(void)
{
    const struct perf_request request = clock_request(PERF_WITH_KERNEL | PERF_RING_OF_HELPER);
    if (perf_call_is_blocked())
        return try_request(request);
    AUTO(sudo_channel_close) struct sudo_channel helper = {0};
    AUTO_CLOSE int kallsyms = -1;
    struct error *error = perf_helper_start(&helper, false, &kallsyms);
    if (!error)
        return try_event(perf_helper_open(&helper, &request), &request);
    struct probe probe = failure(OBSTACLE_SUDO, "%s", error->message);
    error_destroy(error);
    return probe;
}

/* A child that spins until its parent kills it or ends. */
static pid_t start_spinner(void)
{
    pid_t pid = fork();
    if (pid)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (uint64_t end = clock_now() + 2 * LONGEST_TRACING; clock_now() < end;)
        continue;
    _exit(EXIT_SUCCESS);
}

static void end_spinner(pid_t pid)
{
    if (pid > 0 && !kill(pid, SIGKILL))
        waitpid(pid, NULL, 0);
}

static struct probe ptrace_refused(const struct error *error, pid_t target)
{
    if (ptrace_call_is_blocked())
        return blocked_call("ptrace", errno, OBSTACLE_PTRACE_FILTERED, OBSTACLE_PTRACE_MISSING);
    long scope = ptrace_forbidding_scope(target);
    if (scope)
        return failure(OBSTACLE_YAMA, "Yama refuses: kernel.yama.ptrace_scope is %ld", scope);
    return failure(OBSTACLE_PTRACE_DENIED, "%.*s", (int)strcspn(error->message, ";"),
                   error->message);
}

static void notice_stack(void *has_stack, const struct event *event)
{
    *(bool *)has_stack |= event->kind == EVENT_SAMPLE && event->sample.stack_size;
}

static struct probe try_tracing(pid_t target)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    const struct sampler_options options = {.processes = {&target, 1}};
    struct sampler *sampler;
    struct error *error = ptrace_sampler_start(&options, 0, &sampler);
    if (error) {
        struct probe probe = ptrace_refused(error, target);
        error_destroy(error);
        return probe;
    }
    bool has_stack = false;
    const struct event_sink sink = {notice_stack, &has_stack};
    for (uint64_t end = clock_now() + LONGEST_TRACING; !has_stack && clock_now() < end;)
        sampler->operations->poll(sampler, -1, clock_now() + MILLISECOND, &sink);
    sampler->operations->destroy(sampler);
    return has_stack ? (struct probe){0}
                     : failure(OBSTACLE_PTRACE_DENIED, "it attaches, but no stack can be read");
}

/* The sampler changes its process's signals, so a child runs it. Yama tells a tracer's own children
 * from other processes, such as its sibling. */
static struct probe trace_in_child(bool of_sibling)
{
    struct probe *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        memory_exhausted();
    *shared = failure(OBSTACLE_PTRACE_DENIED, "the probe's process was killed, or did not start");
    pid_t sibling = of_sibling ? start_spinner() : 0;
    pid_t tracer = fork();
    if (!tracer) {
        pid_t child = of_sibling ? 0 : start_spinner();
        if (sibling > 0 || child > 0)
            *shared = try_tracing(sibling ?: child);
        end_spinner(child);
        _exit(EXIT_SUCCESS);
    }
    if (tracer > 0)
        waitpid(tracer, NULL, 0);
    end_spinner(sibling);
    struct probe probe = *shared;
    munmap(shared, sizeof *shared);
    return probe;
}

struct probe probe_ptrace_command(void)
{
    return trace_in_child(false);
}

struct probe probe_ptrace_attach(void)
{
    return trace_in_child(true);
}
