#include "perf/events.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/id_map.h"
#include "base/log.h"
#include "base/units.h"
#include "perf/helper.h"
#include "sample/host.h"
#include "sample/targets.h"

enum {
    FULL_STACK_COPY = 64 << 10,
    /* Switches can come a hundred times as often as samples, and a thread that sleeps keeps its
     * stack still for the unwinder to read the rest. */
    WAIT_STACK_COPY = 16 << 10,
    SAMPLE_WITHOUT_STACK = 1 << 10,
    RING_MILLISECONDS = 128,
    SMALLEST_USUAL_RING = 512 << 10,
    LARGEST_USUAL_RING = 32 << 20,
    ALL_USUAL_RINGS = 512 << 20,
    FEWEST_SAMPLES_IN_RING = 32,
    SMALLEST_STACK_COPY = 1 << 10,
    TASK_RING_SHARE = 16,
    SMALLEST_TASK_RING = 16 << 10,
};

/* One try at opening everything, with rings of one size. */
struct attempt {
    const struct perf_plan *plan;
    struct perf_events *events;
    cpu_list cpus;
    uint32_t ring_pages;
};

static uint32_t wanted_stack_copy(const struct sampler_options *options)
{
    return options->no_stack_copy ? 0 : (uint32_t)options->stack_bytes ?: FULL_STACK_COPY;
}

static uint32_t wanted_ring_pages(const struct attempt *attempt)
{
    const struct sampler_options *options = attempt->plan->options;
    if (options->ring_pages)
        return (uint32_t)options->ring_pages;
    uint64_t sample_size = wanted_stack_copy(options) ?: SAMPLE_WITHOUT_STACK;
    uint64_t needed = sample_size * attempt->plan->frequency * RING_MILLISECONDS / 1000;
    uint64_t size = SMALLEST_USUAL_RING;
    while (size < needed && size < LARGEST_USUAL_RING &&
           2 * size * attempt->cpus.count <= ALL_USUAL_RINGS)
        size *= 2;
    return (uint32_t)(size / (uint64_t)getpagesize());
}

/* A sample takes its full copy size in the ring, however shallow the stack. */
static uint32_t stack_copy(const struct attempt *attempt)
{
    const struct sampler_options *options = attempt->plan->options;
    uint32_t ring_size = attempt->ring_pages * (uint32_t)getpagesize();
    uint32_t room = ring_size / (options->stack_bytes ? 4 : FEWEST_SAMPLES_IN_RING);
    return MIN(wanted_stack_copy(options), MAX(room, SMALLEST_STACK_COPY));
}

static struct perf_request make_request(const struct attempt *attempt,
                                        const struct perf_channel *channel)
{
    enum perf_purpose purpose = channel->purpose;
    const struct perf_plan *plan = attempt->plan;
    const struct sampler_options *options = plan->options;
    struct perf_request request = {
        .type = channel->event.type,
        .config = channel->event.config,
        .purpose = purpose,
        .frequency = plan->frequency,
        .stack_bytes = stack_copy(attempt),
        .ring_pages = attempt->ring_pages,
    };
    if (!channel->event.kernel_only)
        request.flags |= PERF_WITH_USER;
    if (plan->with_kernel && !channel->event.user_only)
        request.flags |= PERF_WITH_KERNEL;
    if (!options->no_call_chain)
        request.flags |= PERF_WITH_CHAIN;
    if (!options->no_inherit && !options->all_cpus)
        request.flags |= PERF_WITH_CHILDREN;
    if (!sampler_options_attach(options))
        request.flags |= PERF_FROM_EXEC;
    if (plan->helper_maps_rings)
        request.flags |= PERF_RING_OF_HELPER;
    if (purpose == PERF_FOR_WAITS && !options->stack_bytes)
        request.stack_bytes = MIN(request.stack_bytes, WAIT_STACK_COPY);
    if (purpose == PERF_FOR_FAULTS && !options->stack_bytes) {
        request.stack_bytes /= 2;
        request.ring_pages = MAX(request.ring_pages / 2, PERF_FEWEST_RING_PAGES);
    }
    if (purpose == PERF_FOR_TASKS)
        request.ring_pages = MAX(request.ring_pages / TASK_RING_SHARE,
                                 (uint32_t)howmany(SMALLEST_TASK_RING, getpagesize()));
    return request;
}

static int open_event(struct attempt *attempt, struct perf_request request, size_t ring_index)
{
    struct perf_ring *ring = &attempt->events->rings[ring_index];
    if (ring->page)
        request.ring_pages = 0;
    const struct sudo_channel *helper = attempt->plan->helper;
    int fd = helper ? perf_helper_open(helper, &request) : perf_request_open(&request);
    if (fd < 0)
        return -fd;
    array_push(&attempt->events->descriptors, {fd, (uint32_t)ring_index});
    if (!ring->page && !perf_ring_map(ring, fd, &request))
        return ENOMEM;
    if (ring->fd != fd && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
        return errno;
    if (!(request.flags & PERF_FROM_EXEC) && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
        return errno;
    return 0;
}

const struct perf_channel *perf_events_channel(const struct perf_events *events,
                                               const struct perf_plan *plan, size_t ring)
{
    return &plan->channels.items[ring * plan->channels.count / events->ring_count];
}

static int open_task(struct attempt *attempt, pid_t tid)
{
    const struct perf_plan *plan = attempt->plan;
    for (size_t ring = 0; ring < attempt->events->ring_count; ring++) {
        const struct perf_channel *channel = perf_events_channel(attempt->events, plan, ring);
        size_t cpu = ring % attempt->cpus.count;
        struct perf_request request = make_request(attempt, channel);
        request.tid = tid;
        request.cpu = attempt->cpus.items[cpu];
        attempt->events->last_channel = (size_t)(channel - plan->channels.items);
        int code = open_event(attempt, request, ring);
        /* The first CPU is surely there. Another may be offline, or exist only in a made-up /sys.
         */
        bool is_absent =
            cpu && (code == ENODEV || code == EINVAL) && !attempt->events->rings[ring].page;
        if (code && !is_absent)
            return code;
    }
    return 0;
}

static int open_running_tasks(struct attempt *attempt)
{
    const struct sampler_options *options = attempt->plan->options;
    AUTO(id_map_deinit) struct id_map seen = {0};
    struct perf_events *events = attempt->events;
    for (int round = 0; round < MOST_ATTACH_ROUNDS; round++) {
        size_t known = seen.count;
        AUTO_FREE pid_list tids = {0};
        targets_list_threads(options, &tids);
        array_for_each (tid, &tids) {
            if (id_map_put(&seen, (uint64_t)*tid, attempt))
                continue;
            int code = open_task(attempt, *tid);
            if (!code)
                array_push(&events->threads, *tid);
            else if ((code == EACCES || code == EPERM) && !targets_name_thread(options, *tid))
                events->refused_thread = *tid;
            else if (code != ESRCH)
                return code;
            events->may_overlap |= round > 0 || options->threads.count;
        }
        if (seen.count == known)
            break;
    }
    return events->threads.count ? 0 : ESRCH;
}

static int open_all(struct attempt *attempt)
{
    const struct sampler_options *options = attempt->plan->options;
    struct perf_events *events = attempt->events;
    events->ring_count = attempt->cpus.count * attempt->plan->channels.count;
    events->rings = xcalloc(events->ring_count, sizeof *events->rings);
    int code;
    if (options->all_cpus)
        code = open_task(attempt, -1);
    else if (sampler_options_attach(options))
        code = open_running_tasks(attempt);
    else
        code = open_task(attempt, attempt->plan->command);
    if (code)
        perf_events_close(events);
    return code;
}

static void report_shrinking(const struct attempt *attempt)
{
    struct short_text ring = format_bytes((uint64_t)attempt->ring_pages * (uint64_t)getpagesize());
    if (stack_copy(attempt) < wanted_stack_copy(attempt->plan->options))
        log_note("locked memory is short, so each CPU has a ring of %s and a sample %s of stack; "
                 "--sudo or a higher 'ulimit -l' restores them",
                 ring.text, format_bytes(stack_copy(attempt)).text);
    else if (attempt->plan->options->ring_pages)
        log_note("locked memory is short, so each CPU has a ring of %s", ring.text);
}

int perf_events_open(struct perf_events *events, const struct perf_plan *plan)
{
    struct attempt attempt = {.plan = plan, .events = events};
    host_online_cpus(&attempt.cpus);
    uint32_t wanted = wanted_ring_pages(&attempt);
    attempt.ring_pages = wanted;
    int code;
    while ((code = open_all(&attempt)) == ENOMEM && !plan->full_rings_only &&
           attempt.ring_pages > PERF_FEWEST_RING_PAGES)
        attempt.ring_pages /= 2;
    if (!code && attempt.ring_pages < wanted)
        report_shrinking(&attempt);
    free(attempt.cpus.items);
    return code;
}

void perf_events_close(struct perf_events *events)
{
    for (size_t i = 0; i < events->ring_count; i++)
        perf_ring_unmap(&events->rings[i]);
    array_for_each (descriptor, &events->descriptors)
        close(descriptor->fd);
    free(events->rings);
    free(events->descriptors.items);
    free(events->threads.items);
    *events = (struct perf_events){.last_channel = events->last_channel};
}

void perf_events_disable(const struct perf_events *events)
{
    array_for_each (descriptor, &events->descriptors)
        ioctl(descriptor->fd, PERF_EVENT_IOC_DISABLE, 0);
}
