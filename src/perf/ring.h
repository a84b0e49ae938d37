/* One of the kernel's rings of perf records, read in place. */
#ifndef FLAME_PERF_RING_H
#define FLAME_PERF_RING_H

#include "perf/record.h"
#include "perf/request.h"

struct perf_ring {
    int fd;                            /* borrowed */
    struct perf_event_attr attributes; /* of every event that writes here */
    struct perf_event_mmap_page *page;
    uint32_t pages;
    uint64_t head, tail;

    struct perf_record record; /* the oldest one, after perf_ring_peek() */
    uint16_t record_size;      /* 0 while none is decoded */
    void *wrapped_record;      /* a copy of one that wraps around the end */

    /* For the sampler. */
    uint64_t samples, lost_records, reported_lost;
};

/* False when locked memory is short. */
bool perf_ring_map(struct perf_ring *ring, int fd, const struct perf_request *request);
/* Accepts a zeroed ring. */
void perf_ring_unmap(struct perf_ring *ring);

/* Takes note of what the kernel has written so far. */
void perf_ring_refresh(struct perf_ring *ring);
/* Decodes the oldest record into `ring->record`; false when there is none. */
bool perf_ring_peek(struct perf_ring *ring);
/* Gives that record's bytes back to the kernel. */
void perf_ring_pop(struct perf_ring *ring);

#endif
