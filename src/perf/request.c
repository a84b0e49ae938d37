#include "perf/request.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "perf/record.h"
#include "sample/host.h"

enum { WAKES_PER_RING = 4 };
/* A prime, so as not to fall in step with a loop. */
enum { FAULTS_PER_SAMPLE = 127 };

static void ask_for_stacks(const struct perf_request *request, struct perf_event_attr *attributes)
{
    attributes->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD;
    if (request->flags & PERF_WITH_CHAIN)
        attributes->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER;
    attributes->sample_regs_user = request->flags & PERF_WITH_CHAIN ? HOST_REGISTER_MASK : 0;
    if (request->stack_bytes) {
        attributes->sample_type |= PERF_SAMPLE_STACK_USER;
        attributes->sample_stack_user = MIN(request->stack_bytes, PERF_LARGEST_STACK_COPY) & ~7U;
    }
    /* Waking for every sample would cost 1 to 2% of a core. */
    attributes->wakeup_watermark = request->ring_pages * (uint32_t)getpagesize() / WAKES_PER_RING;
}

struct perf_event_attr perf_request_attributes(const struct perf_request *request)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID,
        .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | FORMAT_LOST,
        .disabled = 1,
        .enable_on_exec = !!(request->flags & PERF_FROM_EXEC),
        .inherit = !!(request->flags & PERF_WITH_CHILDREN),
        .exclude_user = !(request->flags & PERF_WITH_USER),
        .exclude_kernel = !(request->flags & PERF_WITH_KERNEL),
        .exclude_callchain_kernel = !(request->flags & PERF_WITH_KERNEL),
        .sample_id_all = 1,
        .watermark = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    switch (request->purpose) {
    case PERF_FOR_SAMPLES:
        attributes.type = request->type;
        attributes.config = request->config;
        attributes.freq = 1;
        attributes.sample_freq = request->frequency;
        attributes.exclude_idle = request->type == PERF_TYPE_SOFTWARE;
        ask_for_stacks(request, &attributes);
        break;
    case PERF_FOR_WAITS:
        attributes.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
        attributes.sample_period = 1;
        attributes.context_switch = 1;
        ask_for_stacks(request, &attributes);
        break;
    case PERF_FOR_FAULTS:
        attributes.config = PERF_COUNT_SW_PAGE_FAULTS;
        attributes.sample_period = FAULTS_PER_SAMPLE;
        ask_for_stacks(request, &attributes);
        /* With this the kernel would sample every fault. */
        attributes.sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
        break;
    default:
        attributes.config = PERF_COUNT_SW_DUMMY;
        attributes.mmap = attributes.mmap2 = attributes.task = 1;
        attributes.comm = attributes.comm_exec = 1;
        /* At once: a short-lived program's file must be opened before it is deleted. */
        attributes.wakeup_watermark = 1;
    }
    return attributes;
}

static int open_event(struct perf_event_attr attributes, const struct perf_request *request)
{
    long fd = syscall(SYS_perf_event_open, &attributes, request->tid, request->cpu, -1,
                      PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : (int)fd;
}

int perf_request_open(const struct perf_request *request)
{
    struct perf_event_attr attributes = perf_request_attributes(request);
    int fd = open_event(attributes, request);
    if (fd != -EINVAL)
        return fd;
    attributes.read_format &= ~(uint64_t)FORMAT_LOST;
    return open_event(attributes, request);
}

size_t perf_ring_mapping_size(uint32_t ring_pages)
{
    return ((size_t)ring_pages + 1) * (size_t)getpagesize();
}
