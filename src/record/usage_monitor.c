#include "record/usage_monitor.h"

#include <pthread.h>

#include "base/clock.h"
#include "record/launch.h"
#include "record/waiting.h"
#include "sample/host.h"
#include "sample/targets.h"

#define SHORTEST_PAUSE (4 * MILLISECOND)
#define LONGEST_DEFERRED_PAUSE (100 * MILLISECOND)
#define REAPING_PAUSE (200 * MICROSECOND)

enum {
    /* The pause after a snapshot, in multiples of its cost. */
    PAUSE_WHEN_SAMPLING = 500,
    PAUSE_GROWTH = 25,
    LONGEST_PAUSE_WHEN_SAMPLING = 2000,
    PAUSE_WHEN_ONLY_MEASURING = 100,
    MOST_FINAL_SNAPSHOTS = 100,
    /* The exec itself touches pages, and the kernel counts them in batches for each CPU. */
    LARGEST_MEMORY_SLACK = 8 << 20,
    /* No more than the smallest programs that use a shared C library. */
    NEGLIGIBLE_MEMORY = 2 << 20,
    /* Better than no figure, for a command that ended before the first snapshot. */
    SMALL_MEMORY = 4 << 20,
};

struct usage_monitor {
    const struct record_options *options;
    const struct control *control;
    pid_t tracer;
    uint64_t tracing_time; /* for which it has been running or runnable */
    struct task_snapshot_scope scope;
    uint64_t start_time;
    struct host_times start_times;
    bool has_schedstat; /* /proc shows the scheduler's clocks */

    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; /* the thread holds it unless it pauses */
    pthread_cond_t stop_asked;
    bool should_stop;

    struct task_snapshot last;
    struct waiting waiting;
    uint64_t peak_memory; /* that a snapshot saw */
};

static void note_memory(struct usage_monitor *monitor, const struct task_snapshot *snapshot)
{
    array_for_each (process, &snapshot->processes)
        if (process->has_execed || process->pid != monitor->control->command)
            monitor->peak_memory = MAX(monitor->peak_memory, process->peak_memory);
}

static uint64_t take_tracing_time(struct usage_monitor *monitor)
{
    if (!monitor->tracer)
        return 0;
    const struct thread_snapshot tracer = task_snapshot_own_thread(monitor->tracer);
    uint64_t before = monitor->tracing_time;
    monitor->tracing_time = MAX(before, tracer.cpu + tracer.delay);
    return monitor->tracing_time - before;
}

static void add_snapshot(struct usage_monitor *monitor, struct task_snapshot snapshot, bool is_last)
{
    note_memory(monitor, &snapshot);
    waiting_add(&monitor->waiting, &monitor->last, &snapshot, take_tracing_time(monitor), is_last);
    task_snapshot_deinit(&monitor->last);
    monitor->last = snapshot;
}

static bool has_command_ended(const struct usage_monitor *monitor,
                              const struct task_snapshot *snapshot)
{
    const struct thread_snapshot *first =
        task_snapshot_find_thread(snapshot, monitor->control->command);
    return first && first->has_exited && snapshot->threads.count == 1;
}

/* The kernel's peak includes the copy of flame that the command was before its exec. */
static bool may_be_our_peak(const struct usage_monitor *monitor, uint64_t peak)
{
    uint64_t ours = monitor->control->launch_memory;
    return peak <= ours + MIN(ours / 2, LARGEST_MEMORY_SLACK);
}

/* The last snapshot must be recent whenever the command ends: what it found stands for the rest of
 * the run. That matters most while only snapshots can tell the peak. */
static uint64_t longest_pause(const struct usage_monitor *monitor)
{
    bool is_hidden = monitor->scope.reaper && may_be_our_peak(monitor, monitor->peak_memory);
    return (clock_now() - monitor->start_time) / (is_hidden ? 4 : 2);
}

/* The pauses are random, so as not to fall in step with the command, and follow the mean cost, so
 * as not to depend on what the last snapshot found. */
static void *watch(void *argument)
{
    struct usage_monitor *monitor = argument;
    uint64_t ratio =
        monitor->options->only_measure ? PAUSE_WHEN_ONLY_MEASURING : PAUSE_WHEN_SAMPLING;
    uint64_t cpu = clock_read(CLOCK_THREAD_CPUTIME_ID);
    uint64_t pause_due = 0; /* for the cost so far; each pause takes a part of it */
    host_shorten_time_slice();
    pthread_mutex_lock(&monitor->lock);
    unsigned seed = (unsigned)monitor->start_time;
    while (!monitor->should_stop) {
        uint64_t wanted = pause_due - MIN(pause_due / 2, LONGEST_DEFERRED_PAUSE);
        uint64_t mean_pause = MAX(MIN(wanted, longest_pause(monitor)), SHORTEST_PAUSE);
        uint64_t pause = mean_pause / 2 + mean_pause / 1024 * (uint64_t)(rand_r(&seed) % 1024);
        const struct timespec until = clock_timespec(clock_now() + pause);
        if (!pthread_cond_clockwait(&monitor->stop_asked, &monitor->lock, CLOCK_MONOTONIC,
                                    &until) ||
            monitor->should_stop)
            continue;
        struct task_snapshot snapshot = task_snapshot_take(&monitor->scope, &monitor->last);
        if (has_command_ended(monitor, &snapshot)) {
            task_snapshot_deinit(&snapshot);
            break;
        }
        add_snapshot(monitor, snapshot, false);
        uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu;
        cpu += cost;
        pause_due = pause_due - MIN(pause_due, mean_pause) + cost * ratio;
        /* Precision depends on the number of snapshots, so a longer run needs fewer a second. */
        if (!monitor->options->only_measure)
            ratio = MIN(ratio + PAUSE_GROWTH, LONGEST_PAUSE_WHEN_SAMPLING);
    }
    pthread_mutex_unlock(&monitor->lock);
    return NULL;
}

static void stop_watching(struct usage_monitor *monitor)
{
    if (!monitor->has_thread)
        return;
    pthread_mutex_lock(&monitor->lock);
    monitor->should_stop = true;
    pthread_cond_signal(&monitor->stop_asked);
    pthread_mutex_unlock(&monitor->lock);
    pthread_join(monitor->thread, NULL);
    monitor->has_thread = false;
}

static void scope_command(struct task_snapshot_scope *scope, const struct control *control)
{
    array_push(&scope->roots, control->command);
    scope->reaper = control->supervisor;
    array_push(&scope->excluded, getpid());
    array_push(&scope->excluded, control->signal_probe);
    array_for_each (pid, &control->earlier_descendants)
        array_push(&scope->excluded, *pid);
}

/* As for the sampler, the children that they have already are left out. */
static void scope_attached(struct task_snapshot_scope *scope, const struct sampler_options *options)
{
    if (options->threads.count || options->all_cpus)
        return;
    AUTO_FREE pid_list descendants = {0};
    array_for_each (pid, &options->processes) {
        array_push(&scope->roots, *pid);
        procfs_list_descendants(*pid, &descendants);
    }
    array_for_each (pid, &descendants)
        if (!targets_name_thread(options, *pid))
            array_push(&scope->excluded, *pid);
}

static void take_first_snapshot(struct usage_monitor *monitor)
{
    monitor->last = task_snapshot_take(&monitor->scope, &(struct task_snapshot){0});
    note_memory(monitor, &monitor->last);
    monitor->has_schedstat =
        monitor->last.threads.count && !access("/proc/thread-self/children", F_OK);
    /* The command is held, but is about to be released. */
    struct thread_snapshot *command =
        task_snapshot_find_thread(&monitor->last, monitor->control->command);
    if (command) {
        monitor->last.is_runnable = command->is_runnable = true;
        sched_getaffinity(command->tid, sizeof monitor->last.cpus, &monitor->last.cpus);
    }
}

struct usage_monitor *usage_monitor_start(const struct record_options *options,
                                          const struct control *control, pid_t tracer)
{
    struct usage_monitor *monitor = xmalloc(sizeof *monitor);
    *monitor = (struct usage_monitor){options,
                                      control,
                                      tracer,
                                      .scope.is_traced = tracer,
                                      .start_times = host_read_times(),
                                      .lock = PTHREAD_MUTEX_INITIALIZER,
                                      .stop_asked = PTHREAD_COND_INITIALIZER};
    if (!options->only_measure && sampler_options_attach(&options->sampler))
        scope_attached(&monitor->scope, &options->sampler);
    else
        scope_command(&monitor->scope, control);
    take_first_snapshot(monitor);
    pthread_mutex_lock(&monitor->lock);
    monitor->has_thread =
        monitor->has_schedstat && !pthread_create(&monitor->thread, NULL, watch, monitor);
    monitor->has_schedstat = monitor->has_thread;
    monitor->start_time = monitor->last.time = clock_now();
    pthread_mutex_unlock(&monitor->lock);
    return monitor;
}

/* An orphan that has ended is either in the snapshot or in the supervisor's sum, once, provided
 * that the supervisor reaped nothing meanwhile. */
static struct task_snapshot take_last_snapshot(const struct usage_monitor *monitor,
                                               uint64_t *orphans_cpu)
{
    const struct control *control = monitor->control;
    for (int attempt = 1;; attempt++) {
        unsigned reaping = control->reaping;
        *orphans_cpu = control->orphans_cpu;
        struct task_snapshot snapshot = task_snapshot_take(&monitor->scope, &monitor->last);
        if ((reaping % 2 == 0 && reaping == control->reaping) || attempt == MOST_FINAL_SNAPSHOTS)
            return snapshot;
        task_snapshot_deinit(&snapshot);
        usleep(REAPING_PAUSE / MICROSECOND);
    }
}

static uint64_t command_cpu(const struct usage_monitor *monitor, const struct rusage *ended,
                            uint64_t orphans_cpu)
{
    uint64_t cpu = orphans_cpu + (ended ? rusage_cpu(ended) : 0);
    array_for_each (process, &monitor->last.processes)
        if (!ended || process->pid != monitor->control->command)
            cpu += process->cpu + process->reaped_cpu;
    /* The kernel sums nothing for the children of a process that ignores SIGCHLD. */
    cpu = MAX(cpu, (uint64_t)(monitor->waiting.steady_cpu + monitor->waiting.unsteady_cpu));
    return cpu - MIN(cpu, monitor->control->launch_cpu);
}

/* Where the kernel's figure may be ours, only the snapshots know better, and only if they saw most
 * of the run. The result is 0 if nothing does. */
static uint64_t command_peak_memory(const struct usage_monitor *monitor, const struct rusage *ended,
                                    bool saw_most)
{
    uint64_t peak = ended ? rusage_peak_memory(ended) : 0;
    uint64_t tolerated = monitor->peak_memory ? NEGLIGIBLE_MEMORY : SMALL_MEMORY;
    uint64_t seen = MAX(monitor->peak_memory, monitor->control->orphans_peak_memory);
    if (peak <= tolerated || !may_be_our_peak(monitor, peak))
        return MAX(peak, seen);
    return saw_most || peak <= MAX(seen, SMALL_MEMORY) ? seen : 0;
}

static double steal_since(struct host_times start)
{
    struct host_times now = host_read_times();
    /* They count in ticks, of which one may be due to rounding. */
    if (now.stolen <= start.stolen + 1 || now.working <= start.working)
        return 0;
    return (double)(now.stolen - start.stolen) / (double)(now.working - start.working);
}

struct usage usage_monitor_finish(struct usage_monitor *monitor, uint64_t end_time,
                                  const struct rusage *ended, uint64_t attached_cpu)
{
    stop_watching(monitor);
    bool saw_most = monitor->last.time >= monitor->start_time / 2 + end_time / 2;
    uint64_t orphans_cpu;
    struct task_snapshot snapshot = take_last_snapshot(monitor, &orphans_cpu);
    snapshot.time = MAX(end_time, monitor->last.time + 1);
    add_snapshot(monitor, snapshot, true);
    bool is_command = monitor->scope.reaper;
    struct usage usage = {
        .cpu = is_command ? command_cpu(monitor, ended, orphans_cpu) : attached_cpu,
        .elapsed = end_time - MIN(end_time, monitor->start_time),
        .peak_memory =
            is_command ? command_peak_memory(monitor, ended, saw_most) : monitor->peak_memory,
    };
    if (monitor->has_schedstat)
        waiting_conclude(&monitor->waiting, steal_since(monitor->start_times), &usage);
    return usage;
}

void usage_monitor_destroy(struct usage_monitor *monitor)
{
    if (!monitor)
        return;
    stop_watching(monitor);
    pthread_cond_destroy(&monitor->stop_asked);
    task_snapshot_deinit(&monitor->last);
    free(monitor->scope.roots.items);
    free(monitor->scope.excluded.items);
    free(monitor);
}
