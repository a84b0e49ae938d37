/* What happens on every allocation and every free. The usual case is inline, writes only to the
 * thread's own counters and the block's shadow, and makes no system call. */
#ifndef FLAME_PRELOAD_COUNTING_H
#define FLAME_PRELOAD_COUNTING_H

#include "preload/rates.h"
#include "preload/report.h"

enum { CALLS_PER_RATE_UPDATE = 1024 };

/* No other thread writes a thread's counters, so these are plain loads and stores. */
#define OWN_GET(counter) atomic_load_explicit(&(counter), memory_order_relaxed)
#define OWN_SET(counter, value) atomic_store_explicit(&(counter), value, memory_order_relaxed)

/* Adds the thread's change of the live bytes to its process. */
void counting_publish(void);
/* For any block, where the inline functions below take only the usual ones. */
void counting_add_slowly(const void *block, size_t size, const void *caller, uint64_t draw);
/* Call it before the block is freed, since its address may then be another thread's at once. */
struct shadow_block counting_remove_slowly(const void *block);
/* Puts back a block that was removed, but then not freed. */
void counting_restore(const void *block, struct shadow_block known);

static inline void counting_grow(uint64_t bytes)
{
    struct heap_thread *own = this_thread.shared;
    int64_t change = OWN_GET(own->change) + (int64_t)bytes;
    OWN_SET(own->change, change);
    if (change > OWN_GET(own->highest))
        OWN_SET(own->highest, change);
    if (UNLIKELY(change > this_thread.largest_change))
        counting_publish();
}

static inline void counting_shrink(uint64_t bytes)
{
    struct heap_thread *own = this_thread.shared;
    int64_t change = OWN_GET(own->change) - (int64_t)bytes;
    OWN_SET(own->change, change);
    if (UNLIKELY(change < -this_thread.largest_change))
        counting_publish();
}

/* Null if the thread has yet to be announced, or the block's shadow to be made. */
static inline uint8_t *counting_find_place(const void *block)
{
    struct process_state *process = this_thread.process;
    if (UNLIKELY(!process || OWN_GET(process->identity) != this_thread.identity))
        return NULL;
    struct shadow_chunk *chunk = this_thread.last_chunk;
    if (UNLIKELY(!chunk || !shadow_chunk_covers(chunk, (uintptr_t)block))) {
        chunk = this_thread.last_chunk = shadow_find_chunk(&process->shadow, (uintptr_t)block);
        if (!chunk)
            return NULL;
    }
    return shadow_place(chunk, (uintptr_t)block);
}

__attribute__((always_inline)) static inline void counting_remove(const void *block)
{
    if (!block)
        return;
    uint8_t *place = counting_find_place(block);
    if (UNLIKELY(!place || !*place || *place & SHADOW_SAMPLED))
        counting_remove_slowly(block);
    else
        counting_shrink(shadow_take(place).size);
}

__attribute__((always_inline)) static inline void counting_add(const void *block, size_t size,
                                                               const void *caller)
{
    if (UNLIKELY(!block || block == this_thread.last_block))
        return;
    this_thread.last_block = block;
    uint64_t draw = rates_draw();
    uint8_t *place = counting_find_place(block);
    if (UNLIKELY(!place || *place || draw < rates_chance(size) ||
                 address_range_holds(library.loader, caller))) {
        counting_add_slowly(block, size, caller, draw);
        return;
    }
    struct heap_thread *own = this_thread.shared;
    uint64_t calls = OWN_GET(own->calls) + 1;
    OWN_SET(own->calls, calls);
    OWN_SET(own->bytes, OWN_GET(own->bytes) + size);
    shadow_put(place, size, false);
    counting_grow(size);
    if (UNLIKELY(calls % CALLS_PER_RATE_UPDATE == 0))
        rates_update();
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
