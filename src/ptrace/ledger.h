/* Weighs one thread's stacks by its own clocks, so that the totals do not depend on how often or
 * how punctually it is stopped. Whatever a stack is not given is carried to the next. */
#ifndef FLAME_PTRACE_LEDGER_H
#define FLAME_PTRACE_LEDGER_H

#include "ptrace/view.h"

/* What all threads share. */
struct tariff {
    int64_t period;
    /* CPU time that ended threads left without a sample, or had in advance. New threads take it
     * over, or programs that are shorter than a period would never show. */
    int64_t leftover;
    uint64_t cpu_time; /* of the ledgers that are closed */
};

/* Each `_paid` is the reading of a clock up to which stacks have been given out. */
struct ledger {
    uint64_t cpu_at_start;
    int64_t cpu_paid, delay_paid;
    int64_t off_cpu_paid; /* on a clock that runs while the thread does not */
    uint64_t last_time;   /* that an event of the thread bears */
    uint64_t delay_at_sleep;
};

struct span {
    uint64_t start, end;
};

struct ledger ledger_open(struct tariff *tariff, const struct thread_clocks *clocks, uint64_t now);
void ledger_close(const struct ledger *ledger, struct tariff *tariff,
                  const struct thread_clocks *clocks);

/* For a stack that was running: how many periods it stands for, and how long it was kept from a
 * CPU, which may be no time at all. */
uint32_t ledger_take_periods(struct ledger *ledger, const struct tariff *tariff,
                             const struct thread_clocks *clocks);
struct span ledger_take_delay(struct ledger *ledger, const struct tariff *tariff,
                              const struct thread_clocks *clocks, uint64_t now);

/* For a stack that sleeps: when that began, and, once the thread has run again, when it ended.
 * Sleeps that were too short to be seen are added to it. */
uint64_t ledger_begin_sleep(struct ledger *ledger, const struct thread_clocks *clocks,
                            uint64_t now);
uint64_t ledger_end_sleep(struct ledger *ledger, const struct thread_clocks *clocks, uint64_t now);

#endif
