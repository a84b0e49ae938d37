/* What happens on every allocation and every free. The usual case is inline, writes only to the
 * thread's own counters and the block's shadow, and makes no system call. */
#ifndef FLAME_PRELOAD_COUNTING_H
#define FLAME_PRELOAD_COUNTING_H

#include "preload/rates.h"
#include "preload/report.h"

enum { CALLS_PER_RATE_UPDATE = 1024 };

#define OWN_GET(counter) atomic_load_explicit(&this_thread.shared->counter, memory_order_relaxed)
#define OWN_SET(counter, value) \
    atomic_store_explicit(&this_thread.shared->counter, value, memory_order_relaxed)

/* Adds the thread's change of the live bytes to its process. */
void counting_publish(void);
void counting_add_unwatched(size_t size);
/* Returns whether the recorder was told. */
bool counting_sample(const void *block, size_t size, uint64_t chance);

static inline void counting_grow(uint64_t bytes)
{
    int64_t change = OWN_GET(change) + (int64_t)bytes;
    OWN_SET(change, change);
    if (change > OWN_GET(highest))
        OWN_SET(highest, change);
    if (UNLIKELY(change > this_thread.largest_change))
        counting_publish();
}

static inline void counting_shrink(uint64_t bytes)
{
    int64_t change = OWN_GET(change) - (int64_t)bytes;
    OWN_SET(change, change);
    if (UNLIKELY(change < -this_thread.largest_change))
        counting_publish();
}

/* Call it before the block is freed, since its address may then be another thread's at once. */
__attribute__((always_inline)) static inline struct shadow_block counting_remove(const void *block)
{
    struct shadow_chunk *chunk = block && thread_is_watched()
                                     ? shadow_find_chunk(&library.process->shadow, (uintptr_t)block)
                                     : NULL;
    if (!chunk)
        return (struct shadow_block){0};
    struct shadow_block known = shadow_take(shadow_place(chunk, (uintptr_t)block));
    if (UNLIKELY(known.is_sampled))
        report_release(HEAP_FREE, block, known.size);
    if (known.is_known)
        counting_shrink(known.size);
    return known;
}

/* For a block that was freed by a function that we do not stand in front of. */
void counting_remove_stale(const void *block);

__attribute__((always_inline)) static inline void counting_keep(size_t size,
                                                                bool is_sampled, uint8_t *place)
{
    if (UNLIKELY(!place))
        return;
    shadow_put(place, size, is_sampled);
    counting_grow(size);
}

/* Null if there is no memory for it. */
static inline uint8_t *counting_place(const void *block)
{
    struct shadow_table *root = &library.process->shadow;
    struct shadow_chunk *chunk =
        shadow_find_chunk(root, (uintptr_t)block) ?: shadow_add_chunk(root, (uintptr_t)block);
    return chunk ? shadow_place(chunk, (uintptr_t)block) : NULL;
}

__attribute__((always_inline)) static inline void counting_add(const void *block, size_t size,
                                                               const void *caller)
{
    if (UNLIKELY(!block || block == this_thread.last_block))
        return;
    this_thread.last_block = block;
    if (UNLIKELY(!thread_is_watched())) {
        counting_add_unwatched(size);
        return;
    }
    /* The loader allocates after it has mapped a library. */
    if (UNLIKELY(address_range_holds(library.loader, caller)))
        library.process->has_reported_code = false;
    uint8_t *place = counting_place(block);
    if (UNLIKELY(place && *place))
        counting_remove_stale(block);
    uint64_t chance = rates_chance(size);
    uint64_t calls = OWN_GET(calls) + 1;
    if (chance < HEAP_CERTAIN) {
        OWN_SET(calls, calls);
        OWN_SET(bytes, OWN_GET(bytes) + size);
    }
    bool is_sampled = UNLIKELY(rates_draw(chance)) && counting_sample(block, size, chance);
    if (UNLIKELY(calls % CALLS_PER_RATE_UPDATE == 0))
        rates_update();
    counting_keep(size, is_sampled, place);
}

/* The block that `call` returns, counted once even if the call goes through another of our
 * functions. Nothing is left half done if it throws. */
#define COUNTED(call, size)                                       \
    ({                                                            \
        this_thread.last_block = NULL;                            \
        void *counted = call;                                     \
        counting_add(counted, size, __builtin_return_address(0)); \
        counted;                                                  \
    })

#endif
