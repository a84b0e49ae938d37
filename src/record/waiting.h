/* Divides the time that a tree of processes did not run into blocking and waiting for a CPU, from
 * snapshots taken at random moments. Times are nanoseconds.
 *
 * The kernel has no such figures for a tree, and a thread's clocks vanish with it. So there are two
 * sources. The share of snapshots that found every thread asleep estimates the blocked time without
 * bias, whatever came and went between them. The clocks of the threads that stayed bound it from
 * both sides, and the bounds meet where one thread works at a time. */
#ifndef FLAME_RECORD_WAITING_H
#define FLAME_RECORD_WAITING_H

#include "record/task_snapshot.h"
#include "record/usage.h"

struct blocked_estimate {
    double sampled, least, most;
};

/* Zeroed at the start. An interval is steady if no thread ended in it, and unsteady otherwise. */
struct waiting {
    struct blocked_estimate steady, unsteady;
    double unconfirmed; /* of `steady.least`: it may be a wait for a CPU that has not ended */
    double steady_cpu, steady_running;
    double cpu_between_sleeps; /* in steady intervals; time stolen from it looks like sleep */
    double unsteady_cpu, unsteady_delay; /* as far as they were seen */
    double unsteady_length;
    double unsteady_backlog; /* of threads that ended while they worked alone */
    double unsteady_busy;    /* time with work to do */
    double unsteady_demand;  /* that time, multiplied by the CPUs that it wanted */
    int cpus;                /* that the tree may use */
    int most_cpus;
};

/* A tracer held threads for at most `tracing_time`, which their clocks show as sleep. With
 * `is_last`, the tree ended at `now->time`, so its state then says nothing. */
void waiting_add(struct waiting *waiting, const struct task_snapshot *before,
                 struct task_snapshot *now, uint64_t tracing_time, bool is_last);

/* Completes a usage that has its CPU time and elapsed time. `steal` is the time that a hypervisor
 * took for each unit of CPU time. */
void waiting_conclude(const struct waiting *waiting, double steal, struct usage *usage);

#endif
