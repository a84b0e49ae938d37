/* Tries each way of sampling on this process or on children of its own, to find what stands in the
 * way. A successful open proves little, so a trial passes only when a sample has arrived. */
#ifndef FLAME_RECORD_TRIAL_H
#define FLAME_RECORD_TRIAL_H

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

struct trial {
    enum obstacle obstacle;
    char cause[400]; /* in words, with the values that were found */
};

struct trial trial_user_space(void);
struct trial trial_kernel(void);
struct trial trial_whole_machine(void);
struct trial trial_hardware_counter(void);
struct trial trial_locked_memory(void);
struct trial trial_kernel_names(void);
struct trial trial_sudo(void);
/* These two fork, so the caller has one thread. */
struct trial trial_ptrace_command(void);
struct trial trial_ptrace_attach(void);

#endif
