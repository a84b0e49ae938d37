/* Tries each way of sampling on this process or on children of its own, to find what stands in the
 * way. A successful open proves little, so a probe passes only when a sample has arrived. */
#ifndef FLAME_RECORD_PROBE_H
#define FLAME_RECORD_PROBE_H

#include <stdbool.h>

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_PERF_FILTERED,
    OBSTACLE_PERF_MISSING,
    OBSTACLE_PARANOID,
    OBSTACLE_PARANOID_FOR_MACHINE,
    OBSTACLE_PERF_DENIED,
    OBSTACLE_SILENT_CLOCK,
    OBSTACLE_NO_COUNTER,
    OBSTACLE_SILENT_COUNTER,
    OBSTACLE_LOCKED_MEMORY,
    OBSTACLE_HIDDEN_ADDRESSES,
    OBSTACLE_SUDO,
    OBSTACLE_PTRACE_FILTERED,
    OBSTACLE_PTRACE_MISSING,
    OBSTACLE_YAMA,
    OBSTACLE_PTRACE_DENIED,
    OBSTACLE_COUNT
};

struct probe {
    enum obstacle obstacle;
    char cause[400]; /* in words, with the values that were found */
};

struct probe probe_user_space(void);
struct probe probe_kernel(void);
struct probe probe_whole_machine(void);
struct probe probe_hardware_counter(void);
struct probe probe_locked_memory(void);
struct probe probe_kernel_names(void);
struct probe probe_sudo(void);
/* These two fork, so the caller has one thread. */
struct probe probe_ptrace_command(void);
struct probe probe_ptrace_attach(void);

#endif
