#include "record/probe.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "perf/helper.h"
#include "perf/refusal.h"
#include "perf/ring.h"
#include "ptrace/refusal.h"
#include "ptrace/sampler.h"
#include "sample/host.h"

#define LONGEST_SPIN (100 * MILLISECOND) /* of CPU time */
#define LONGEST_TRACING (5 * SECOND)

enum { USUAL_RING = 8 << 20, SMALL_STACK_COPY = 512 };

static struct perf_request clock_request(uint32_t flags)
{
    return (struct perf_request){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .flags = PERF_WITH_USER | PERF_WITH_CHAIN | flags,
        .frequency = PERF_DEFAULT_FREQUENCY,
        .stack_bytes = SMALL_STACK_COPY,
        .ring_pages = PERF_FEWEST_RING_PAGES,
        .tid = getpid(),
        .cpu = -1,
    };
}

static const char *event_name(const struct perf_request *request)
{
    return request->type == PERF_TYPE_SOFTWARE ? "cpu-clock" : "cycles";
}

static struct refusal perf_refused(int code, const struct perf_request *request)
{
    const struct perf_attempt attempt = {
        .event_name = event_name(request),
        .is_clock = request->type == PERF_TYPE_SOFTWARE,
        .with_kernel = request->flags & PERF_WITH_KERNEL,
        .on_all_cpus = request->tid < 0,
        .through_sudo = request->flags & PERF_RING_OF_HELPER,
    };
    return perf_refusal_diagnose(code, &attempt);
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
static struct refusal try_event(int opened, const struct perf_request *request)
{
    AUTO_CLOSE int fd = opened;
    if (fd < 0)
        return perf_refused(-opened, request);
    AUTO(perf_ring_unmap) struct perf_ring ring = {0};
    if (!perf_ring_map(&ring, fd, request))
        return perf_refused(ENOMEM, request);
    if (fires(&ring))
        return (struct refusal){0};
    bool is_clock = request->type == PERF_TYPE_SOFTWARE;
    return refusal_new(is_clock ? REFUSAL_SILENT_CLOCK : REFUSAL_SILENT_COUNTER, 0,
                       "%s opens but never fires", event_name(request));
}

static struct refusal try_request(struct perf_request request)
{
    return try_event(perf_request_open(&request), &request);
}

struct refusal probe_user_space(void)
{
    return try_request(clock_request(0));
}

struct refusal probe_kernel(void)
{
    return try_request(clock_request(PERF_WITH_KERNEL));
}

struct refusal probe_hardware_counter(void)
{
    struct perf_request request = clock_request(0);
    request.type = PERF_TYPE_HARDWARE;
    request.config = PERF_COUNT_HW_CPU_CYCLES;
    return try_request(request);
}

/* Opening is enough: other people's processes are not ours to sample for a probe. */
struct refusal probe_whole_machine(void)
{
    struct perf_request request = clock_request(PERF_WITH_KERNEL);
    request.tid = -1;
    request.cpu = sched_getcpu();
    AUTO_CLOSE int fd = perf_request_open(&request);
    return fd < 0 ? perf_refused(-fd, &request) : (struct refusal){0};
}

struct refusal probe_locked_memory(void)
{
    AUTO_FREE cpu_list cpus = {0};
    host_online_cpus(&cpus);
    AUTO_FREE struct perf_ring *rings = xcalloc(cpus.count, sizeof *rings);
    struct perf_request request = clock_request(0);
    request.ring_pages = USUAL_RING / (uint32_t)getpagesize();
    struct refusal refusal = {0};
    for (size_t i = 0; i < cpus.count && !refusal.kind; i++) {
        AUTO_CLOSE int fd = perf_request_open(&request);
        if (fd < 0)
            refusal = perf_refused(-fd, &request);
        else if (!perf_ring_map(&rings[i], fd, &request))
            refusal = perf_refusal_of_locked_memory("8 MiB on each CPU");
    }
    for (size_t i = 0; i < cpus.count; i++)
        perf_ring_unmap(&rings[i]);
    return refusal;
}

struct refusal probe_kernel_names(void)
{
    FILE *symbols = fopen("/proc/kallsyms", "re");
    if (!symbols)
        return refusal_new(REFUSAL_HIDDEN_ADDRESSES, 0, "cannot open /proc/kallsyms (%s)",
                           strerror(errno));
    bool has_address = false;
    for (char line[BUFSIZ]; !has_address && fgets(line, sizeof line, symbols);)
        has_address = strtoull(line, NULL, 16);
    fclose(symbols);
    if (has_address)
        return (struct refusal){0};
    return refusal_new(REFUSAL_HIDDEN_ADDRESSES, 0,
                       "/proc/kallsyms shows no addresses: kernel.kptr_restrict is %ld, and "
                       "kernel.perf_event_paranoid is %ld",
                       host_kernel_setting("kptr_restrict", 0),
                       host_kernel_setting("perf_event_paranoid", 0));
}

struct refusal probe_sudo(void)
{
    const struct perf_request request = clock_request(PERF_WITH_KERNEL | PERF_RING_OF_HELPER);
    if (perf_call_is_blocked())
        return try_request(request);
    AUTO(sudo_channel_close) struct sudo_channel helper = {0};
    AUTO_CLOSE int kallsyms = -1;
    struct error *error = perf_helper_start(&helper, false, &kallsyms);
    if (!error)
        return try_event(perf_helper_open(&helper, &request), &request);
    struct refusal refusal = refusal_new(REFUSAL_SUDO, 0, "%s", error->message);
    error_destroy(error);
    return refusal;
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

static void notice_stack(void *has_stack, const struct event *event)
{
    *(bool *)has_stack |= event->kind == EVENT_SAMPLE && event->sample.stack_size;
}

static struct refusal try_tracing(pid_t target)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    const struct sampler_options options = {.processes = {&target, 1}};
    struct sampler *sampler;
    struct error *error = ptrace_sampler_start(&options, NULL, 0, &sampler);
    if (error) {
        struct refusal refusal = error->system_code
                                     ? ptrace_refusal_diagnose(error->system_code, target)
                                     : refusal_new(REFUSAL_PTRACE_DENIED, 0, "%s", error->message);
        error_destroy(error);
        return refusal;
    }
    bool has_stack = false;
    const struct event_sink sink = {notice_stack, &has_stack};
    for (uint64_t end = clock_now() + LONGEST_TRACING; !has_stack && clock_now() < end;)
        sampler->operations->poll(sampler, -1, clock_now() + MILLISECOND, &sink);
    sampler->operations->destroy(sampler);
    return has_stack
               ? (struct refusal){0}
               : refusal_new(REFUSAL_PTRACE_DENIED, 0, "it attaches, but no stack can be read");
}

/* The sampler changes its process's signals, so a child runs it. Yama tells a tracer's own children
 * from other processes, such as its sibling. */
static struct refusal trace_in_child(bool of_sibling)
{
    struct refusal *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        memory_exhausted();
    *shared =
        refusal_new(REFUSAL_PTRACE_DENIED, 0, "the probe's process was killed, or did not start");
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
    struct refusal refusal = *shared;
    munmap(shared, sizeof *shared);
    return refusal;
}

struct refusal probe_ptrace_command(void)
{
    return trace_in_child(false);
}

struct refusal probe_ptrace_attach(void)
{
    return trace_in_child(true);
}
