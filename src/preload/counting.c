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
    int64_t change = OWN_GET(this_thread.shared->change);
    int64_t highest = OWN_GET(this_thread.shared->highest);
    OWN_SET(this_thread.shared->change, 0);
    OWN_SET(this_thread.shared->highest, 0);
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

/* Returns whether the recorder was told. */
static bool sample(const void *block, size_t size, uint64_t chance)
{
    if (report_allocation(HEAP_ALLOCATION, block, size, chance))
        return true;
    uint64_t calls = (HEAP_CERTAIN + chance / 2) / chance;
    if (chance < HEAP_CERTAIN)
        add_amount(&library.shared->lost_by_chance, calls, calls * size);
    return false;
}

static void keep(const void *block, size_t size, bool is_sampled)
{
    struct shadow_chunk *chunk = shadow_add_chunk(&library.process->shadow, (uintptr_t)block);
    if (!chunk)
        return;
    shadow_put(shadow_place(chunk, (uintptr_t)block), size, is_sampled);
    counting_grow(size);
}

void counting_add_slowly(const void *block, size_t size, const void *caller, uint64_t draw)
{
    if (!thread_is_watched()) {
        if (library.process && !library.shared->is_closed)
            add_amount(&library.shared->unwatched, 1, size);
        return;
    }
    /* The loader allocates after it has mapped a library. */
    if (address_range_holds(library.loader, caller))
        library.process->has_reported_code = false;
    /* The last block there may have been freed by a function that we do not stand in front of. */
    counting_remove_slowly(block);
    struct heap_thread *own = this_thread.shared;
    uint64_t chance = rates_chance(size);
    if (chance < HEAP_CERTAIN) {
        OWN_SET(own->calls, OWN_GET(own->calls) + 1);
        OWN_SET(own->bytes, OWN_GET(own->bytes) + size);
    } else {
        add_amount(&library.shared->certain, 1, size);
    }
    keep(block, size, draw < chance && sample(block, size, chance));
}

struct shadow_block counting_remove_slowly(const void *block)
{
    uint8_t *place = block && thread_is_watched() ? counting_find_place(block) : NULL;
    struct shadow_block known = place ? shadow_take(place) : (struct shadow_block){0};
    if (known.is_sampled)
        report_release(HEAP_FREE, block, known.size);
    if (known.is_known)
        counting_shrink(known.size);
    return known;
}

void counting_restore(const void *block, struct shadow_block known)
{
    if (known.is_known)
        keep(block, known.size, false);
}
