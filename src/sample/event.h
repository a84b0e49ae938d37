/* What a source of samples, a spool or a `perf.data` file delivers: raw events in time order. Every
 * pointer in an event is borrowed until the sink returns. */
#ifndef FLAME_SAMPLE_EVENT_H
#define FLAME_SAMPLE_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `--no-unwind` stores these numbers in profiles: add at the end. */
enum event_kind {
    EVENT_SAMPLE,
    EVENT_WAIT,   /* a sample of a thread that leaves the CPU; it lasts until EVENT_RESUME */
    EVENT_RESUME, /* the thread runs again */
    EVENT_MAP,    /* executable memory appeared */
    EVENT_FORK,   /* a new thread, or a new process when `pid` differs from the parent's */
    EVENT_EXEC,   /* carries the new name */
    EVENT_NAME,
    EVENT_EXIT,
    EVENT_LOST_SAMPLES,
    EVENT_LOST_MAPPINGS,
    EVENT_THROTTLE,
    EVENT_COMMAND_LINE, /* of the process; only where it was asked for */
    EVENT_NOTE,         /* a sentence for the user, which travels with the profile */
    EVENT_LOST_WAITS,
};

enum register_abi { REGISTERS_NONE, REGISTERS_32, REGISTERS_64 };

struct sample_value {
    uint32_t metric, count;
    uint64_t total;
};

/* A frame that has no machine address, such as a call of a Python function. */
struct interpreted_frame {
    const char *name, *file;
    uint32_t line, start_line; /* 0 where unknown */
    bool is_library;           /* not the user's own code */
    /* Any address in the stack frame of the native function that runs it, which places it among the
     * native frames. With 0 it goes below all those of user space. */
    uint64_t stack_address;
};

struct sample {
    uint32_t metric;  /* see sample/metrics.h */
    uint32_t count;   /* how many samples this stands for; usually 1 */
    uint64_t period;  /* of them all */
    uint64_t address; /* the interrupted instruction */
    bool in_kernel;

    /* The kernel's call chain, leaf first, with its PERF_CONTEXT_* markers. May be empty. */
    const uint64_t *chain;
    size_t chain_length;
    size_t full_chain_length; /* a chain this long was cut; 0 for the kernel's usual limit */

    /* User registers in perf's numbering (PERF_REG_*): a value for each bit of the mask, lowest
     * first. */
    enum register_abi register_abi;
    uint64_t register_mask;
    const uint64_t *registers;

    /* The user stack from the stack pointer up. */
    const uint8_t *stack;
    size_t stack_size;

    /* Values of other metrics for the same stack, at most one for each: the calls beside the bytes
     * of an allocation, for example. */
    const struct sample_value *extra_values;
    size_t extra_value_count;

    const struct interpreted_frame *interpreted_frames; /* leaf first */
    size_t interpreted_frame_count;
};

struct map_event {
    uint64_t start, size, file_offset;
    const char *path; /* as the process sees it, or "[vdso]", "//anon" */
    uint32_t device_major, device_minor;
    uint64_t inode, inode_generation; /* 0 where unknown */
    const uint8_t *build_id;
    size_t build_id_size; /* 0 where unknown */
    bool in_kernel;
    bool is_ours; /* code that flame has put into the process */
};

struct event {
    enum event_kind kind;
    uint32_t pid, tid;
    uint64_t time; /* nanoseconds; CLOCK_MONOTONIC when live */
    union {
        struct sample sample; /* SAMPLE, WAIT */
        struct map_event map;
        struct {
            uint32_t pid, tid;
            bool synthetic; /* describes a task that was there already: no mappings are copied */
        } parent;           /* FORK */
        const char *name;   /* EXEC, NAME, COMMAND_LINE, NOTE */
        uint64_t lost;      /* LOST_* */
    };
};

static inline bool event_has_sample(const struct event *event)
{
    return event->kind == EVENT_SAMPLE || event->kind == EVENT_WAIT;
}

struct event_sink {
    void (*deliver)(void *context, const struct event *event);
    void *context;
};

#endif
