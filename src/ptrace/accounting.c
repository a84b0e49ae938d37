#include "ptrace/accounting.h"

#include <sys/param.h>

/* Time off the CPU that no sleep explains, such as our own stops, is written off past this. */
enum { MOST_UNEXPLAINED_PERIODS = 2 };

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return MAX(least, MIN(value, most));
}

struct thread_account account_open(struct shared_account *shared,
                                   const struct thread_clocks *clocks, uint64_t now)
{
    int64_t inherited = clamp(shared->leftover, -shared->period / 2, shared->period / 2);
    shared->leftover -= inherited;
    return (struct thread_account){
        .cpu_at_start = clocks->cpu,
        .cpu_accounted = (int64_t)clocks->cpu - inherited,
        .delay_accounted = (int64_t)clocks->run_delay,
        .off_cpu_accounted = (int64_t)(now - clocks->cpu),
        .last_time = now,
    };
}

void account_close(const struct thread_account *account, struct shared_account *shared,
                   const struct thread_clocks *clocks)
{
    shared->leftover += (int64_t)clocks->cpu - account->cpu_accounted;
    shared->cpu_time += clocks->cpu - account->cpu_at_start;
}

uint32_t account_pending_periods(const struct thread_account *account,
                                 const struct shared_account *shared,
                                 const struct thread_clocks *clocks)
{
    int64_t pending = (int64_t)clocks->cpu - account->cpu_accounted;
    return (uint32_t)clamp((pending + shared->period / 2) / shared->period, 0, UINT32_MAX);
}

uint32_t account_take_periods(struct thread_account *account, const struct shared_account *shared,
                              const struct thread_clocks *clocks)
{
    uint32_t periods = account_pending_periods(account, shared, clocks);
    account->cpu_accounted += periods * shared->period;
    return periods;
}

static int64_t unaccounted_sleep(const struct thread_account *account,
                                 const struct thread_clocks *clocks, uint64_t now)
{
    int64_t pending_delay = (int64_t)clocks->run_delay - account->delay_accounted;
    return (int64_t)(now - clocks->cpu) - account->off_cpu_accounted - pending_delay;
}

/* A thread's events must not overlap. */
static uint64_t fit_before(const struct thread_account *account, int64_t length, uint64_t now)
{
    return (uint64_t)clamp(length, 0, (int64_t)(now - account->last_time));
}

struct time_range account_take_delay(struct thread_account *account, struct shared_account *shared,
                                     const struct thread_clocks *clocks, uint64_t now)
{
    int64_t pending = (int64_t)clocks->run_delay - account->delay_accounted;
    uint64_t length = pending < shared->period / 2 ? 0 : fit_before(account, pending, now);
    account->delay_accounted += (int64_t)length;
    account->off_cpu_accounted += (int64_t)length;
    int64_t written_off =
        MAX(unaccounted_sleep(account, clocks, now) - MOST_UNEXPLAINED_PERIODS * shared->period, 0);
    account->off_cpu_accounted += written_off;
    shared->missed_waiting += (uint64_t)written_off;
    account->last_time = now;
    return (struct time_range){now - length, now};
}

uint64_t account_begin_sleep(struct thread_account *account, const struct thread_clocks *clocks,
                             uint64_t now)
{
    account->last_time = now - fit_before(account, unaccounted_sleep(account, clocks, now), now);
    account->delay_at_sleep = clocks->run_delay;
    return account->last_time;
}

uint64_t account_end_sleep(struct thread_account *account, const struct thread_clocks *clocks,
                           uint64_t now)
{
    /* Waiting for a CPU on waking belongs to the sleep. */
    account->delay_accounted += (int64_t)(clocks->run_delay - account->delay_at_sleep);
    uint64_t length = fit_before(account, unaccounted_sleep(account, clocks, now), now);
    account->off_cpu_accounted += (int64_t)length;
    account->last_time += length;
    return account->last_time;
}
