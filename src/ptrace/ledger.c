#include "ptrace/ledger.h"

#include <sys/param.h>

/* Time off the CPU that no sleep explains, such as our own stops, is written off past this. */
enum { MOST_UNEXPLAINED_PERIODS = 2 };

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return MAX(least, MIN(value, most));
}

struct ledger ledger_open(struct tariff *tariff, const struct thread_clocks *clocks, uint64_t now)
{
    int64_t inherited = clamp(tariff->leftover, -tariff->period / 2, tariff->period / 2);
    tariff->leftover -= inherited;
    return (struct ledger){
        .cpu_at_start = clocks->cpu,
        .cpu_paid = (int64_t)clocks->cpu - inherited,
        .delay_paid = (int64_t)clocks->delay,
        .off_cpu_paid = (int64_t)(now - clocks->cpu),
        .last_time = now,
    };
}

void ledger_close(const struct ledger *ledger, struct tariff *tariff,
                  const struct thread_clocks *clocks)
{
    tariff->leftover += (int64_t)clocks->cpu - ledger->cpu_paid;
    tariff->cpu_time += clocks->cpu - ledger->cpu_at_start;
}

uint32_t ledger_take_periods(struct ledger *ledger, const struct tariff *tariff,
                             const struct thread_clocks *clocks)
{
    int64_t owed = (int64_t)clocks->cpu - ledger->cpu_paid;
    int64_t periods = clamp((owed + tariff->period / 2) / tariff->period, 0, UINT32_MAX);
    ledger->cpu_paid += periods * tariff->period;
    return (uint32_t)periods;
}

static int64_t owed_sleep(const struct ledger *ledger, const struct thread_clocks *clocks,
                          uint64_t now)
{
    int64_t owed_delay = (int64_t)clocks->delay - ledger->delay_paid;
    return (int64_t)(now - clocks->cpu) - ledger->off_cpu_paid - owed_delay;
}

/* A thread's events must not overlap. */
static uint64_t fit_before(const struct ledger *ledger, int64_t length, uint64_t now)
{
    return (uint64_t)clamp(length, 0, (int64_t)(now - ledger->last_time));
}

struct span ledger_take_delay(struct ledger *ledger, const struct tariff *tariff,
                              const struct thread_clocks *clocks, uint64_t now)
{
    int64_t owed = (int64_t)clocks->delay - ledger->delay_paid;
    uint64_t length = owed < tariff->period / 2 ? 0 : fit_before(ledger, owed, now);
    ledger->delay_paid += (int64_t)length;
    ledger->off_cpu_paid += (int64_t)length;
    ledger->off_cpu_paid +=
        MAX(owed_sleep(ledger, clocks, now) - MOST_UNEXPLAINED_PERIODS * tariff->period, 0);
    ledger->last_time = now;
    return (struct span){now - length, now};
}

uint64_t ledger_begin_sleep(struct ledger *ledger, const struct thread_clocks *clocks, uint64_t now)
{
    ledger->last_time = now - fit_before(ledger, owed_sleep(ledger, clocks, now), now);
    ledger->delay_at_sleep = clocks->delay;
    return ledger->last_time;
}

uint64_t ledger_end_sleep(struct ledger *ledger, const struct thread_clocks *clocks, uint64_t now)
{
    /* Waiting for a CPU on waking belongs to the sleep. */
    ledger->delay_paid += (int64_t)(clocks->delay - ledger->delay_at_sleep);
    uint64_t length = fit_before(ledger, owed_sleep(ledger, clocks, now), now);
    ledger->off_cpu_paid += (int64_t)length;
    ledger->last_time += length;
    return ledger->last_time;
}
