#include "preload/counting.h"

/* Returns by how much it rose. */
static int64_t raise_to(_Atomic int64_t *highest, int64_t value)
{
    int64_t known = atomic_load_explicit(highest, memory_order_relaxed);
    while (known < value)
        if (atomic_compare_exchange_weak(highest, &known, value))
            return value - known;
    return 0;
}

void counting_publish(void)
{
    struct heap_process *process = library.process->shared;
    int64_t change = OWN_GET(change);
    int64_t highest = OWN_GET(highest);
    OWN_SET(change, 0);
    OWN_SET(highest, 0);
    int64_t top = atomic_fetch_add(&process->live, change) + highest;
    raise_to(&process->peak, top);
    int64_t growth = raise_to(&process->recent_peak, top);
    if (growth)
        rates_note_growth(growth);
}

static void add_amount(struct heap_amount *amount, uint64_t calls, uint64_t bytes)
{
    amount->calls += calls;
    amount->bytes += bytes;
}

void counting_add_unwatched(size_t size)
{
    if (library.process && !library.shared->is_closed)
        add_amount(&library.shared->unwatched, 1, size);
}

bool counting_sample(const void *block, size_t size, uint64_t chance)
{
    struct heap_shared *shared = library.shared;
    if (chance >= HEAP_CERTAIN)
        add_amount(&shared->certain, 1, size);
    if (report_allocation(HEAP_ALLOCATION, block, size, chance))
        return true;
    uint64_t calls = (HEAP_CERTAIN + chance / 2) / chance;
    if (chance < HEAP_CERTAIN)
        add_amount(&shared->lost_by_chance, calls, calls * size);
    return false;
}

void counting_remove_stale(const void *block)
{
    counting_remove(block);
}
