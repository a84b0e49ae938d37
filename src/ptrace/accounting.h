/* Weighs one thread's stacks by its own clocks, so that the totals do not depend on how often or
 * how punctually it is stopped. Whatever a stack is not given is carried to the next. */
#ifndef FLAME_PTRACE_ACCOUNTING_H
#define FLAME_PTRACE_ACCOUNTING_H

#include "ptrace/task.h"

/* What all threads share. */
struct shared_account {
    int64_t period;
    /* CPU time that ended threads left without a sample, or had in advance. New threads take it
     * over, or programs that are shorter than a period would never show. */
    int64_t leftover;
    uint64_t cpu_time;       /* of the threads that have ended */
    uint64_t missed_waiting; /* time off the CPU that is in no stack */
};

/* Each `_accounted` is the reading of a clock up to which stacks have been given out. */
struct thread_account {
    uint64_t cpu_at_start;
    int64_t cpu_accounted, delay_accounted;
    int64_t off_cpu_accounted; /* on a clock that runs while the thread does not */
    uint64_t last_time;        /* that an event of the thread bears */
    uint64_t delay_at_sleep;
};

struct time_range {
    uint64_t start, end;
};

struct thread_account account_open(struct shared_account *shared,
                                   const struct thread_clocks *clocks, uint64_t now);
void account_close(const struct thread_account *account, struct shared_account *shared,
                   const struct thread_clocks *clocks);

/* How many periods the next running stack would stand for. */
uint32_t account_pending_periods(const struct thread_account *account,
                                 const struct shared_account *shared,
                                 const struct thread_clocks *clocks);

/* For a stack that was running: how many periods it stands for, and how long it was kept from a
 * CPU, which may be no time at all. */
uint32_t account_take_periods(struct thread_account *account, const struct shared_account *shared,
                              const struct thread_clocks *clocks);
struct time_range account_take_delay(struct thread_account *account, struct shared_account *shared,
                                     const struct thread_clocks *clocks, uint64_t now);

/* For a stack that sleeps: when that began, and, once the thread has run again, when it ended.
 * Sleeps that were too short to be seen are added to it. */
uint64_t account_begin_sleep(struct thread_account *account, const struct thread_clocks *clocks,
                             uint64_t now);
uint64_t account_end_sleep(struct thread_account *account, const struct thread_clocks *clocks,
                           uint64_t now);

#endif
