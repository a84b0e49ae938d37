#include "record/waiting.h"

#include <math.h>

#include "base/clock.h"

/* A running thread's clock is brought up to date only at the kernel's tick. */
#define CLOCK_LAG (10 * MILLISECOND)
/* Threads that were not seen may have waited this many times as long as those that were. */
#define UNSEEN_DELAY_MARGIN 3

/* What the threads did between two snapshots. */
struct interval {
    double length;
    double cpu, delay;
    double unread_cpu;           /* of threads that have ended, or were not read */
    double awake, longest_awake; /* running or runnable: in all, and of one thread */
    double demand;               /* the part of `awake` that shows a need for a CPU of its own */
    size_t active_threads;
    bool never_slept; /* true of some thread */
    bool has_exits, has_partial_process;
};

static double clamp(double value, double least, double most)
{
    return fmin(fmax(value, least), most);
}

static bool has_stayed_awake(const struct thread_snapshot *old,
                             const struct thread_snapshot *thread)
{
    return old && old->is_runnable && (thread->is_runnable || thread->has_exited) &&
           thread->sleeps <= old->sleeps + thread->has_exited;
}

/* A thread that never slept was awake throughout, whatever its clocks say: they lack stolen time,
 * and a wait that goes on. `unreported` is what they have yet to show, so that it is not counted
 * twice. */
static double time_awake(struct interval *interval, const struct thread_snapshot *old,
                         struct thread_snapshot *thread, double on_clocks)
{
    double newly_reported = on_clocks - (double)old->unreported;
    thread->unreported = 0;
    thread->backlog = 0;
    if (!has_stayed_awake(old, thread))
        return newly_reported;
    thread->backlog = old->backlog;
    interval->never_slept = true;
    double most_unreported = thread->cpu > old->cpu ? interval->length + CLOCK_LAG : INFINITY;
    thread->unreported = (int64_t)clamp(interval->length - newly_reported, 0, most_unreported);
    return fmax(newly_reported, interval->length);
}

/* On a busy machine a thread waits as long to look at a lock as to do real work, so the waits that
 * follow a sleep do not show that threads could run side by side. An interval may have few switches
 * or none, so the thread's whole life counts as two more. */
static double preempted_share(const struct thread_snapshot *old,
                              const struct thread_snapshot *thread)
{
    const double life_weight = 2;
    double in_life =
        ((double)thread->preemptions + 1) / (double)(thread->preemptions + thread->sleeps + 1);
    double preemptions = (double)(thread->preemptions - old->preemptions);
    double sleeps = (double)(thread->sleeps - old->sleeps);
    return (preemptions + life_weight * in_life) / (preemptions + sleeps + life_weight);
}

static void add_thread(struct interval *interval, const struct thread_snapshot *old,
                       struct thread_snapshot *thread)
{
    double cpu = (double)(thread->cpu - old->cpu);
    double delay = (double)(thread->delay - old->delay);
    double awake = time_awake(interval, old, thread, cpu + delay);
    interval->demand +=
        cpu + fmax(fmin(awake, interval->length) - cpu, 0) * preempted_share(old, thread);
    interval->cpu += cpu;
    interval->delay += delay;
    interval->awake += awake;
    interval->longest_awake = fmax(interval->longest_awake, awake);
    interval->active_threads += awake != 0;
}

static struct interval compare(const struct task_snapshot *before, struct task_snapshot *now)
{
    struct interval interval = {(double)(now->time - before->time)};
    array_for_each (process, &now->processes) {
        const struct process_snapshot *old = task_snapshot_find_process(before, process->pid);
        interval.unread_cpu += (double)process->cpu - (old ? (double)old->cpu : 0);
        interval.has_exits |= process->reaped_faults != (old ? old->reaped_faults : 0);
        interval.has_partial_process |= process->is_partial;
    }
    size_t stayed = 0;
    array_for_each (thread, &now->threads) {
        const struct thread_snapshot *old = task_snapshot_find_thread(before, thread->tid);
        if (old && old->cpu <= thread->cpu && old->delay <= thread->delay) {
            stayed++;
            add_thread(&interval, old, thread);
        } else if (!interval.has_partial_process) {
            add_thread(&interval, &(struct thread_snapshot){0}, thread);
        }
    }
    interval.unread_cpu = fmax(interval.unread_cpu - interval.cpu, 0);
    interval.has_exits |= interval.has_partial_process || stayed < before->threads.count ||
                          interval.unread_cpu > interval.length / 100;
    return interval;
}

/* A parent that is runnable beside its child is most often about to wait for it. */
static double cpus_wanted(const struct task_snapshot *snapshot, int cpus)
{
    int wanted = 0;
    AUTO_FREE bool *has_runnable_child = xcalloc(snapshot->processes.count + 1, sizeof(bool));
    array_for_each (thread, &snapshot->threads)
        wanted += thread->is_runnable;
    array_for_each (process, &snapshot->processes) {
        const struct process_snapshot *parent =
            task_snapshot_find_process(snapshot, process->parent);
        if (!process->is_runnable || !parent || !parent->is_runnable)
            continue;
        wanted -= !has_runnable_child[parent - snapshot->processes.items];
        has_runnable_child[parent - snapshot->processes.items] = true;
    }
    return snapshot->is_runnable ? clamp(wanted, 1, cpus) : 0;
}

/* At most. The lives of the threads that were read show how long the others may wait for a CPU. */
static double unread_awake(const struct interval *interval, const struct task_snapshot *now)
{
    double cpu = 0;
    double delay = 0;
    array_for_each (thread, &now->threads) {
        cpu += (double)thread->cpu;
        delay += (double)thread->delay;
    }
    return interval->unread_cpu * (1 + UNSEEN_DELAY_MARGIN * delay / fmax(cpu, 1));
}

static struct blocked_estimate estimate_blocked(const struct interval *interval,
                                                const struct task_snapshot *now, double idle_share)
{
    double length = interval->length;
    struct blocked_estimate blocked = {idle_share * length, length - interval->awake,
                                       length - interval->longest_awake};
    if (interval->active_threads > 1)
        blocked.most = fmax(blocked.most, 0);
    if (interval->never_slept) {
        blocked.sampled = 0;
        blocked.least = fmin(length - interval->longest_awake, 0);
    } else if (interval->has_partial_process) {
        blocked.sampled =
            fmin(blocked.sampled, fmax(blocked.least - unread_awake(interval, now), 0));
    }
    return blocked;
}

/* How long a steady interval's work takes on a machine of its own. Neighbours hold up one thread
 * more than another, which then finishes alone what it would have done beside the rest. So a thread
 * has a backlog of the CPU time that it fell behind by, and catching up takes no time. */
static double time_running(const struct interval *interval, const struct task_snapshot *before,
                           struct task_snapshot *now, int cpus)
{
    bool is_alone = interval->active_threads <= 1;
    double running =
        interval->cpu / (is_alone ? 1 : clamp(interval->demand / interval->length, 1, cpus));
    if (interval->active_threads > (size_t)cpus)
        return running;
    array_for_each (thread, &now->threads) {
        const struct thread_snapshot *old = task_snapshot_find_thread(before, thread->tid);
        if (!has_stayed_awake(old, thread))
            continue;
        double cpu = (double)(thread->cpu - old->cpu);
        if (is_alone)
            running -= clamp((double)thread->backlog, 0, running);
        thread->backlog += (int64_t)(running - cpu);
    }
    return running;
}

static double backlog_left(const struct task_snapshot *before, const struct task_snapshot *now)
{
    size_t runnable = 0;
    int64_t backlog = 0;
    array_for_each (thread, &before->threads) {
        runnable += thread->is_runnable;
        if (thread->is_runnable && !task_snapshot_find_thread(now, thread->tid))
            backlog = thread->backlog;
    }
    return runnable == 1 ? clamp((double)backlog, 0, (double)(now->time - before->time)) : 0;
}

void waiting_add(struct waiting *waiting, const struct task_snapshot *before,
                 struct task_snapshot *now, uint64_t tracing_time, bool is_last)
{
    waiting->cpus = CPU_COUNT(&now->cpus) ?: CPU_COUNT(&before->cpus) ?: MAX(waiting->cpus, 1);
    waiting->most_cpus = MAX(waiting->most_cpus, waiting->cpus);
    const struct interval interval = compare(before, now);
    const struct task_snapshot *end = is_last ? before : now;
    double busy_share = (before->is_runnable + end->is_runnable) / 2.0;
    const struct blocked_estimate blocked = estimate_blocked(&interval, now, 1 - busy_share);
    struct blocked_estimate *sum = interval.has_exits ? &waiting->unsteady : &waiting->steady;
    sum->sampled += blocked.sampled;
    sum->least += blocked.least - (double)tracing_time;
    sum->most += blocked.most;
    if (interval.has_exits) {
        double wanted = (cpus_wanted(before, waiting->cpus) + cpus_wanted(end, waiting->cpus)) / 2;
        waiting->steady.least -= waiting->unconfirmed;
        waiting->unconfirmed = 0;
        waiting->unsteady_length += interval.length;
        waiting->unsteady_backlog += backlog_left(before, now);
        waiting->unsteady_cpu += interval.cpu;
        waiting->unsteady_delay += interval.delay;
        waiting->unsteady_busy += busy_share * interval.length;
        waiting->unsteady_demand += wanted * interval.length;
        return;
    }
    waiting->unconfirmed = now->is_runnable ? fmax(blocked.least, 0) : 0;
    waiting->steady_cpu += interval.cpu;
    waiting->steady_running += time_running(&interval, before, now, waiting->cpus);
    if (!interval.never_slept)
        waiting->cpu_between_sleeps += interval.cpu;
}

static double best_estimate(struct blocked_estimate blocked)
{
    return fmax(clamp(blocked.sampled, blocked.least, blocked.most), 0);
}

void waiting_conclude(const struct waiting *waiting, double steal, struct usage *usage)
{
    double elapsed = (double)usage->elapsed;
    double unsteady_cpu = fmax((double)usage->cpu - waiting->steady_cpu, 0);
    double unseen_cpu = fmax(unsteady_cpu - waiting->unsteady_cpu, 0);
    double delay_ratio = waiting->unsteady_delay / fmax(waiting->unsteady_cpu, 1);
    struct blocked_estimate steady = waiting->steady;
    struct blocked_estimate unsteady = waiting->unsteady;
    steady.least -= steal * waiting->cpu_between_sleeps;
    steady.most -= steal * waiting->cpu_between_sleeps;
    /* This bound is a guess, so it may not make much of blocking that was hardly ever seen. */
    unsteady.least -= unseen_cpu * (1 + UNSEEN_DELAY_MARGIN * delay_ratio) + steal * unsteady_cpu;
    unsteady.least = fmin(unsteady.least, 2 * unsteady.sampled);

    double parallelism =
        waiting->unsteady_busy > 0 ? waiting->unsteady_demand / waiting->unsteady_busy : 1;
    unsteady.most = fmin(unsteady.most, waiting->unsteady_length - unsteady_cpu / parallelism);
    double least_running = fmin((double)usage->cpu / MAX(waiting->most_cpus, 1), elapsed);
    double running =
        fmax(least_running, waiting->steady_running +
                                fmax(unsteady_cpu / parallelism - waiting->unsteady_backlog, 0));
    double blocked = fmin(best_estimate(steady) + best_estimate(unsteady), elapsed - least_running);
    usage->knows_waiting = true;
    usage->blocked = (uint64_t)blocked;
    usage->cpu_wait = (uint64_t)fmax(elapsed - blocked - running, 0);
}
