/* One small interface to the sources of raw events. A sampler belongs to the thread that started
 * it, which has every asynchronous signal blocked and is the parent of the command. */
#ifndef FLAME_SAMPLE_SAMPLER_H
#define FLAME_SAMPLE_SAMPLER_H

#include <sys/types.h>

#include "base/procfs.h"
#include "sample/event.h"
#include "sample/metrics.h"

enum sampler_choice { SAMPLER_AUTO, SAMPLER_PERF, SAMPLER_PTRACE };

/* Zeroed options ask for the defaults. */
struct sampler_options {
    enum sampler_choice choice;
    char events[256]; /* as `-e` names them, with commas between */
    uint64_t frequency;
    uint64_t ring_pages;
    uint64_t stack_bytes; /* to copy with each sample */
    bool no_stack_copy;
    bool no_call_chain;
    bool no_inherit;
    bool off_cpu;
    bool resident_memory; /* from page faults, if the sampler can */
    bool sudo;

    /* What to attach to. With none of these, the command is sampled. */
    pid_list processes, threads;
    bool all_cpus;
};

static inline bool sampler_options_attach(const struct sampler_options *options)
{
    return options->processes.count || options->threads.count || options->all_cpus;
}

struct sampler_usage {
    uint64_t cpu_time; /* of everything that was sampled */
    /* The part of it that gave no samples. Without `sees_kernel`, that is the kernel's. */
    uint64_t unsampled_time;
};

struct sampler {
    const struct sampler_operations *operations;
    const char *name;
    struct declared_metrics metrics;
    uint64_t frequency;
    bool sees_kernel;
    int kallsyms_fd;    /* opened with privilege, or -1; the sampler closes it */
    pid_t tracer;       /* our thread that stops the sampled ones, or 0 */
    bool targets_ended; /* everything that it attached to has exited */
};

struct sampler_operations {
    /* Waits until events are due, `wake_fd` is readable or `deadline` passes, and delivers what
     * there is. `wake_fd` is a signalfd for SIGCHLD, which the caller empties between calls. The
     * command is never reaped. */
    void (*poll)(struct sampler *sampler, int wake_fd, uint64_t deadline,
                 const struct event_sink *sink);
    /* Stops sampling, delivers the rest, and leaves the processes as they were. */
    struct sampler_usage (*stop)(struct sampler *sampler, const struct event_sink *sink);
    void (*destroy)(struct sampler *sampler);
};

#endif
