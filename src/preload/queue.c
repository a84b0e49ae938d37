#include "preload/queue.h"

#include <time.h>

#include "preload/process.h"

/* Each of a pool's parts that is in use, past the first few, halves the rate of sampling. */
enum { POOL_PARTS = 16, CALM_PARTS = 6 };

uint64_t queue_now(void)
{
    struct timespec now = {0};
    system_call(clock_gettime, CLOCK_MONOTONIC, (long)&now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Sets `units` free bits in a row. Returns the first of them, or -1. */
static int reserve_units(_Atomic uint64_t *word, uint32_t units)
{
    uint64_t used = atomic_load_explicit(word, memory_order_relaxed);
    for (;;) {
        uint64_t starts = ~used;
        for (uint32_t run = 1; run < units && starts; run++)
            starts &= starts >> 1;
        if (!starts)
            return -1;
        int first = __builtin_ctzll(starts);
        if (atomic_compare_exchange_weak(word, &used, used | heap_unit_bits(units) << first))
            return first;
    }
}

static enum heap_pool_id choose_pool(enum heap_record_kind kind, size_t size)
{
    if (kind == HEAP_PROCESS || kind == HEAP_THREAD)
        return POOL_TASKS;
    if (size <= heap_pools[POOL_EVENTS].unit_size)
        return POOL_EVENTS;
    return size <= (size_t)heap_pools[POOL_STACKS].unit_size * HEAP_UNITS_PER_WORD
               ? POOL_STACKS
               : POOL_DEEP_STACKS;
}

static uint32_t offset_of(const void *record)
{
    return (uint32_t)((uintptr_t)record - (uintptr_t)library.shared);
}

struct heap_record *queue_reserve(enum heap_record_kind kind, size_t payload_size)
{
    size_t size = sizeof(struct heap_record) + payload_size;
    enum heap_pool_id id = choose_pool(kind, size);
    const struct heap_pool *pool = &heap_pools[id];
    uint32_t units = (uint32_t)(size + pool->unit_size - 1) / pool->unit_size;
    if (kind == HEAP_ALLOCATION)
        this_thread.has_deep_stack = id == POOL_DEEP_STACKS;
    /* Lowest first, so that few pages become part of the program's resident memory. */
    for (uint32_t word = 0; word < pool->words; word++) {
        int first = reserve_units(&library.shared->used[id][word], units);
        if (first < 0)
            continue;
        size_t unit = (size_t)word * HEAP_UNITS_PER_WORD + (size_t)first;
        struct heap_record *record =
            (struct heap_record *)((char *)library.shared + pool->offset + unit * pool->unit_size);
        record->kind = kind;
        record->units = units;
        record->payload_size = (uint32_t)payload_size;
        record->process =
            offset_of(kind == HEAP_PROCESS ? (void *)record : library.process->shared);
        return record;
    }
    library.shared->lost_records += id != POOL_TASKS;
    return NULL;
}

static uint32_t pressure_on(enum heap_pool_id id)
{
    uint32_t part = CALM_PARTS;
    while (part < POOL_PARTS && library.shared->used[id][part * heap_pools[id].words / POOL_PARTS])
        part++;
    return part - CALM_PARTS;
}

uint32_t queue_pressure(void)
{
    uint32_t shallow = pressure_on(POOL_STACKS);
    uint32_t deep = this_thread.has_deep_stack ? pressure_on(POOL_DEEP_STACKS) : 0;
    return shallow > deep ? shallow : deep;
}

void queue_push(struct heap_record *record)
{
    record->time = queue_now();
    uint32_t newest = library.shared->newest;
    do
        record->next = newest;
    while (!atomic_compare_exchange_weak(&library.shared->newest, &newest, offset_of(record)));
}
