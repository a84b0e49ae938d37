/* The kinds of perf event that flame opens. A request is plain numbers, so that it can cross
 * to the privileged helper, which never sees a caller's `perf_event_attr`. */
#ifndef FLAME_PERF_REQUEST_H
#define FLAME_PERF_REQUEST_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PERF_DEFAULT_FREQUENCY = 997,
    PERF_FEWEST_RING_PAGES = 2,
    PERF_MOST_RING_PAGES = 1 << 16,
    PERF_LARGEST_STACK_COPY = 65528, /* a record's size is 16 bits */
};

enum perf_purpose {
    PERF_FOR_SAMPLES,
    PERF_FOR_WAITS,  /* a sample at each switch out, and a record at each switch in */
    PERF_FOR_TASKS,  /* mappings, names, forks and exits */
    PERF_FOR_FAULTS, /* a sample for so many page faults */
};

enum perf_request_flag {
    PERF_WITH_USER = 1 << 0,
    PERF_WITH_KERNEL = 1 << 1,
    PERF_WITH_CHAIN = 1 << 2,
    PERF_WITH_CHILDREN = 1 << 3,
    PERF_FROM_EXEC = 1 << 4,      /* otherwise it waits for PERF_EVENT_IOC_ENABLE */
    PERF_RING_OF_HELPER = 1 << 5, /* see perf_helper_open() */
};

struct perf_request {
    uint64_t config;
    uint32_t type, purpose, flags;
    uint32_t frequency, stack_bytes;
    uint32_t ring_pages; /* 0 for an event that writes to another's ring */
    int32_t tid;         /* -1 for every task */
    int32_t cpu;
};

/* What read() gives. `lost` stays as it was on kernels before 6.0. */
struct perf_counts {
    uint64_t value, time_running, lost;
};

struct perf_event_attr perf_request_attributes(const struct perf_request *request);

/* A descriptor, or a negative errno. */
int perf_request_open(const struct perf_request *request);

/* The length of the mapping: the ring and the page before it. */
size_t perf_ring_mapping_size(uint32_t ring_pages);

#endif
