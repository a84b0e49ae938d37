/* The memory that the preloaded library shares with the recorder, one for all processes.
 *
 * A writer takes units from a pool by setting their bits, fills a record, and pushes it on a list.
 * The recorder takes the whole list at once, and clears the bits. Nobody ever waits, and a writer
 * that is stopped or killed halfway costs only its own units. The program can overwrite all of
 * this, so the recorder checks every offset and size. */
#ifndef FLAME_PRELOAD_SHARED_H
#define FLAME_PRELOAD_SHARED_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Chances are in units of 2^-32. */
#define HEAP_CERTAIN (UINT64_C(1) << 32)

enum heap_record_kind {
    HEAP_PROCESS, /* these two stay in use until the recorder sees that their task has ended */
    HEAP_THREAD,
    HEAP_ALLOCATION, /* its payload is the registers, then the stack */
    HEAP_FREE,       /* of a block that was sampled */
    HEAP_MAPPING,    /* like an allocation, but it can be given back in parts */
    HEAP_UNMAPPING,
    HEAP_CODE, /* its payload is the text of /proc/self/maps */
};

struct heap_record {
    uint32_t next; /* offset of the record that was pushed before, or 0 */
    uint32_t kind, units, payload_size;
    uint32_t process; /* offset */
    uint32_t tid;
    uint64_t time; /* CLOCK_MONOTONIC */
    uint64_t address, size;
    uint64_t chance; /* that the block had of being sampled */
    int64_t peak;    /* of the process, before this event */
};

/* One program image. A forked child starts with an empty heap. */
struct heap_process {
    struct heap_record record;  /* `tid` is the pid */
    _Atomic int64_t live, peak; /* bytes, without what the threads have yet to add */
    _Atomic int64_t recent_peak;
    _Atomic uint32_t threads;
    _Atomic uint32_t hides_memory; /* it has an allocator that the library cannot see */
    _Atomic uint32_t is_in_exec;   /* so its heap is replaced, rather than left at exit */
};

/* Only the thread writes here. */
struct heap_thread {
    struct heap_record record;
    _Atomic uint64_t calls, bytes;   /* of blocks whose sampling was left to chance */
    _Atomic int64_t change, highest; /* of the live bytes, since it last told its process */
};

/* The callee-saved registers, the stack pointer and the pc, in perf's order. */
#if defined(__x86_64__)
#define HEAP_REGISTER_MASK UINT64_C(0xf001c2)
enum { HEAP_REGISTER_COUNT = 8, HEAP_STACK_POINTER = 2 };
#else
#define HEAP_REGISTER_MASK UINT64_C(0x1fff80000)
enum { HEAP_REGISTER_COUNT = 14, HEAP_STACK_POINTER = 12 };
#endif
enum { HEAP_REGISTER_BYTES = HEAP_REGISTER_COUNT * sizeof(uint64_t) };

/* Why a program ran without the library, or with the library idle. */
enum heap_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_NO_PROGRAM,
    OBSTACLE_OTHER_LOADER, /* static, 32-bit, or not glibc */
    OBSTACLE_SANITIZER,
    OBSTACLE_PRIVILEGED,
    OBSTACLE_OUT_OF_REACH, /* it cannot open the recorder's files */
    OBSTACLE_COUNT
};

struct heap_amount {
    _Atomic uint64_t calls, bytes;
};

enum heap_pool_id { POOL_TASKS, POOL_EVENTS, POOL_STACKS, POOL_DEEP_STACKS, POOL_COUNT };

enum {
    HEAP_UNITS_PER_WORD = 64, /* and the most that one record has */
    HEAP_MOST_WORDS = 512,
    HEAP_SHARED_SIZE = 31 << 20,
    HEAP_LARGEST_PAYLOAD = (1 << 20) - sizeof(struct heap_record),
};

static const struct heap_pool {
    uint32_t offset, unit_size, words;
} heap_pools[POOL_COUNT] = {
    [POOL_TASKS] = {1 << 20, 128, 512},
    [POOL_EVENTS] = {5 << 20, 64, 512},
    [POOL_STACKS] = {7 << 20, 1 << 10, 128},
    [POOL_DEEP_STACKS] = {15 << 20, 16 << 10, 16},
};

struct heap_shared {
    /* Set by the recorder. */
    _Atomic bool is_closed;
    _Atomic bool wants_code;      /* its sampler does not report mappings as they are made */
    bool pids_are_those_of_proc;  /* rather than of the command's namespace */
    uint64_t capabilities;        /* a process with fewer cannot open its files */
    _Atomic uint64_t resolution;  /* samples that are wanted of everything so far */
    struct heap_amount by_chance; /* the sum over all threads, a moment ago */
    _Atomic int64_t largest_peak;

    _Atomic uint32_t newest __attribute__((aligned(64))); /* offset of a record, or 0 */
    _Atomic int64_t excess_samples; /* taken beyond what time and growth allow; see rates.h */
    struct heap_amount certain;     /* blocks that were sure to be sampled */
    struct heap_amount unwatched;   /* blocks of threads for which there was no room */
    struct heap_amount mapped;
    struct heap_amount lost_by_chance; /* what the dropped samples stood for */
    _Atomic uint64_t lost_records;
    _Atomic uint32_t most_pressure; /* see queue_pressure() */
    _Atomic uint32_t obstacles[OBSTACLE_COUNT];
    _Atomic int32_t loading; /* programs that were told to load the library, and have yet to */

    _Atomic uint64_t used[POOL_COUNT][HEAP_MOST_WORDS] __attribute__((aligned(64)));
};

/* How far below zero `excess_samples` can go. */
enum { HEAP_MOST_UNUSED_SAMPLES = 1024 };

static inline void heap_shared_allow_samples(struct heap_shared *shared, int64_t samples)
{
    int64_t room = shared->excess_samples + HEAP_MOST_UNUSED_SAMPLES;
    if (room > 0)
        shared->excess_samples -= samples < room ? samples : room;
}

static inline uint64_t heap_unit_bits(uint32_t units)
{
    return UINT64_MAX >> (HEAP_UNITS_PER_WORD - units);
}

/* The recorder writes these into its copies of the library, where it finds them by the marker. */
#define HEAP_SETTINGS_MARKER "flame's settings"
enum { HEAP_PATH_SIZE = 40 };

struct heap_settings {
    char marker[sizeof HEAP_SETTINGS_MARKER];
    char shared_path[HEAP_PATH_SIZE];
    char library_path[HEAP_PATH_SIZE], operators_library_path[HEAP_PATH_SIZE];
    uint64_t shared_device, shared_inode;
};

#endif
