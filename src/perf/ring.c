#include "perf/ring.h"

#include <sys/mman.h>

#include "base/memory.h"

bool perf_ring_map(struct perf_ring *ring, int fd, const struct perf_request *request)
{
    void *page = mmap(NULL, perf_ring_mapping_size(request->ring_pages), PROT_READ | PROT_WRITE,
                      MAP_SHARED, fd, 0);
    if (page == MAP_FAILED)
        return false;
    *ring = (struct perf_ring){
        .fd = fd,
        .attributes = perf_request_attributes(request),
        .page = page,
        .pages = request->ring_pages,
    };
    return true;
}

void perf_ring_unmap(struct perf_ring *ring)
{
    if (ring->page)
        munmap(ring->page, perf_ring_mapping_size(ring->pages));
    free(ring->wrapped_record);
    *ring = (struct perf_ring){0};
}

void perf_ring_refresh(struct perf_ring *ring)
{
    ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

static const struct perf_event_header *oldest_record(struct perf_ring *ring)
{
    const char *data = (const char *)ring->page + ring->page->data_offset;
    size_t offset = ring->tail & (ring->page->data_size - 1);
    size_t before_end = ring->page->data_size - offset;
    const struct perf_event_header *header = (const void *)(data + offset);
    if (header->size <= before_end)
        return header;
    ring->wrapped_record = ring->wrapped_record ?: xmalloc(UINT16_MAX);
    memcpy(mempcpy(ring->wrapped_record, header, before_end), data, header->size - before_end);
    return ring->wrapped_record;
}

bool perf_ring_peek(struct perf_ring *ring)
{
    while (!ring->record_size && ring->tail < ring->head) {
        const struct perf_event_header *header = oldest_record(ring);
        ring->record_size = MAX(header->size, sizeof *header);
        if (perf_record_decode(&ring->attributes, header, &ring->record) != PERF_DECODED)
            perf_ring_pop(ring);
    }
    return ring->record_size;
}

void perf_ring_pop(struct perf_ring *ring)
{
    ring->tail += ring->record_size;
    ring->record_size = 0;
    __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
}
