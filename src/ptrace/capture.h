/* Copies what the unwinder needs out of a stopped thread: its registers, its stack, and the changes
 * to its process's mappings. */
#ifndef FLAME_PTRACE_CAPTURE_H
#define FLAME_PTRACE_CAPTURE_H

#include "base/array.h"
#include "ptrace/task.h"
#include "sample/sampler.h"

enum { LARGEST_STACK_COPY = 1 << 20, LONGEST_CHAIN = 127 };

/* Room for one sample. */
struct capture {
    uint64_t registers[PERF_REGISTER_COUNT];
    uint64_t chain[1 + LONGEST_CHAIN];
    uint8_t stack[LARGEST_STACK_COPY];
};

typedef ARRAY(struct map_event) map_list;

/* What has been told of a process's memory since its last exec. Zeroed, nothing has. */
struct known_memory {
    struct process_memory summary;
    map_list maps; /* by address, without paths */
};

/* Delivers the executable mappings that are new. `event` gives their process, thread and time. */
void capture_mappings(struct known_memory *known, struct proc_task *task, const struct event *event,
                      const struct event_sink *sink);

/* The sample points into `capture`, and has no weight yet. `stack_top` is where the thread's own
 * stack begins, or 0. */
struct sample capture_sample(struct capture *capture, const struct sampler_options *options,
                             const struct proc_task *task, const struct ptrace_registers *registers,
                             uint64_t stack_top);

#endif
