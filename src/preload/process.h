/* The library's state in one process, and in each of its threads. */
#ifndef FLAME_PRELOAD_PROCESS_H
#define FLAME_PRELOAD_PROCESS_H

#include "preload/shadow.h"
#include "preload/shared.h"
#include "preload/symbols.h"

/* The kernel hands this to a forked child as zeroes. */
struct process_state {
    _Atomic uint64_t identity; /* differs from that of every ancestor; 0 before it is announced */
    struct heap_process *_Atomic shared;
    long own_pid; /* in its own namespace */
    _Atomic bool has_reported_code;
    struct shadow_table shadow;
};

struct thread_state {
    struct process_state *process; /* null until the thread is announced */
    uint64_t identity;             /* of the process in which the rest is valid */
    struct heap_thread *shared;
    const void *last_block;          /* tells whether an inner call has counted a block already */
    struct shadow_chunk *last_chunk; /* spares the loads of the tables, one after the other */
    uint64_t random;
    /* See rates.h. */
    uint64_t certain_size, chance_per_byte, least_chance;
    int64_t largest_change;
    bool has_deep_stack; /* in its last sample */
};

struct library {
    bool has_started;
    struct heap_shared *shared;    /* null if the recorder is out of reach */
    struct process_state *process; /* null while nothing is counted */
    bool has_own_malloc;
    struct address_range loader;
    struct address_range allocators[4]; /* their mappings are counted as blocks */
};

#pragma GCC visibility push(hidden)
extern struct heap_settings heap_settings;
extern struct library library;
extern __thread struct thread_state this_thread __attribute__((tls_model("initial-exec")));
#pragma GCC visibility pop

/* Other libraries' constructors may allocate before ours has run. */
void library_start(void);

/* Announces the thread, and its process if need be. False if it cannot be watched. */
bool thread_attach(void);

static inline bool thread_is_watched(void)
{
    const struct process_state *process = library.process;
    if (UNLIKELY(!process))
        return false;
    uint64_t identity = atomic_load_explicit(&process->identity, memory_order_relaxed);
    return (identity && this_thread.identity == identity) || thread_attach();
}

/* The function that this library stands in front of. Each name has one NEXT_FUNCTION(), and all are
 * looked up when the library starts. */
struct next_function {
    const char *name;
    void *address;
};

#define NEXT_FUNCTION(name)                 \
    static struct next_function next_##name \
        __attribute__((section("next_functions"), used, aligned(16))) = {#name}

#define NEXT(name)                                \
    ({                                            \
        if (UNLIKELY(!next_##name.address))       \
            library_start();                      \
        (__typeof__(&(name)))next_##name.address; \
    })

#endif
