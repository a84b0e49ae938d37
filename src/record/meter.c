#include "record/meter.h"

#include <pthread.h>

#include "base/clock.h"
#include "record/launch.h"
#include "record/waiting.h"
#include "sample/host.h"

#define SHORTEST_PAUSE (4 * MILLISECOND)
#define LARGEST_DEBT (100 * MILLISECOND)
#define REAPING_PAUSE (200 * MICROSECOND)

enum {
    /* The pause after a census, in multiples of its cost. */
    PAUSE_WHEN_SAMPLING = 500,
    PAUSE_WHEN_ONLY_MEASURING = 100,
    MOST_FINAL_CENSUSES = 100,
    /* The exec itself touches pages, and the kernel counts them in batches for each CPU. */
    LARGEST_MEMORY_SLACK = 8 << 20,
    /* No more than the smallest programs that use a shared C library. */
    NEGLIGIBLE_MEMORY = 2 << 20,
    /* Better than no figure, for a command that ended before the first census. */
    SMALL_MEMORY = 4 << 20,
};

struct meter {
    const struct record_options *options;
    const struct control *control;
    pid_t tracer;
    uint64_t tracing_time; /* for which it has been running or runnable */
    struct census_scope scope;
    uint64_t start_time;
    struct host_times start_times;
    bool can_see; /* /proc shows the scheduler's clocks */

    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; /* the thread holds it unless it pauses */
    pthread_cond_t stop_asked;
    bool should_stop;

    struct census last;
    struct waiting waiting;
    uint64_t peak_memory; /* that a census saw */
};

static void note_memory(struct meter *meter, const struct census *census)
{
    array_for_each (process, &census->processes)
        if (process->has_execed || process->pid != meter->control->command)
            meter->peak_memory = MAX(meter->peak_memory, process->peak_memory);
}

static uint64_t take_tracing_time(struct meter *meter)
{
    if (!meter->tracer)
        return 0;
    const struct census_thread tracer = census_own_thread(meter->tracer);
    uint64_t before = meter->tracing_time;
    meter->tracing_time = MAX(before, tracer.cpu + tracer.delay);
    return meter->tracing_time - before;
}

static void add_census(struct meter *meter, struct census census, bool is_last)
{
    note_memory(meter, &census);
    waiting_add(&meter->waiting, &meter->last, &census, take_tracing_time(meter), is_last);
    census_deinit(&meter->last);
    meter->last = census;
}

static bool has_command_ended(const struct meter *meter, const struct census *census)
{
    const struct census_thread *first = census_find_thread(census, meter->control->command);
    return first && first->has_exited && census->threads.count == 1;
}

/* The pauses are random, so as not to fall in step with the command, and follow the mean cost, so
 * as not to depend on what the last census found. */
static void *watch(void *argument)
{
    struct meter *meter = argument;
    uint64_t ratio = meter->options->only_measure ? PAUSE_WHEN_ONLY_MEASURING : PAUSE_WHEN_SAMPLING;
    unsigned seed = (unsigned)meter->start_time;
    uint64_t cpu = clock_read(CLOCK_THREAD_CPUTIME_ID);
    uint64_t debt = 0; /* of pausing; each pause pays a part */
    host_shorten_time_slice();
    pthread_mutex_lock(&meter->lock);
    while (!meter->should_stop) {
        uint64_t mean_pause = MAX(debt - MIN(debt / 2, LARGEST_DEBT), SHORTEST_PAUSE);
        uint64_t pause = mean_pause / 2 + mean_pause / 1024 * (uint64_t)(rand_r(&seed) % 1024);
        const struct timespec until = clock_timespec(clock_now() + pause);
        if (!pthread_cond_timedwait(&meter->stop_asked, &meter->lock, &until) || meter->should_stop)
            continue;
        struct census census = census_take(&meter->scope, &meter->last);
        if (has_command_ended(meter, &census)) {
            census_deinit(&census);
            break;
        }
        add_census(meter, census, false);
        uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu;
        cpu += cost;
        debt = debt - MIN(debt, mean_pause) + cost * ratio;
    }
    pthread_mutex_unlock(&meter->lock);
    return NULL;
}

static void stop_watching(struct meter *meter)
{
    if (!meter->has_thread)
        return;
    pthread_mutex_lock(&meter->lock);
    meter->should_stop = true;
    pthread_cond_signal(&meter->stop_asked);
    pthread_mutex_unlock(&meter->lock);
    pthread_join(meter->thread, NULL);
    meter->has_thread = false;
}

static void scope_command(struct census_scope *scope, const struct control *control)
{
    array_push(&scope->roots, control->command);
    scope->reaper = control->supervisor;
    array_push(&scope->strangers, getpid());
    array_push(&scope->strangers, control->signal_probe);
    array_for_each (pid, &control->earlier_descendants)
        array_push(&scope->strangers, *pid);
}

/* As for the sampler, the children that they have already are left out. */
static void scope_attached(struct census_scope *scope, const struct sampler_options *options)
{
    if (options->threads.count || options->all_cpus)
        return;
    AUTO_FREE pid_list descendants = {0};
    array_for_each (pid, &options->processes) {
        array_push(&scope->roots, *pid);
        procfs_list_descendants(*pid, &descendants);
    }
    array_for_each (pid, &descendants) {
        bool is_root = false;
        array_for_each (root, &scope->roots)
            is_root |= *root == *pid;
        if (!is_root)
            array_push(&scope->strangers, *pid);
    }
}

static void take_first_census(struct meter *meter)
{
    meter->last = census_take(&meter->scope, &(struct census){0});
    note_memory(meter, &meter->last);
    meter->can_see = meter->last.threads.count && !access("/proc/thread-self/children", F_OK);
    /* The command is held, but is about to be let go. */
    struct census_thread *command = census_find_thread(&meter->last, meter->control->command);
    if (command) {
        meter->last.is_runnable = command->is_runnable = true;
        sched_getaffinity(command->tid, sizeof meter->last.cpus, &meter->last.cpus);
    }
}

struct meter *meter_start(const struct record_options *options, const struct control *control,
                          pid_t tracer)
{
    struct meter *meter = xmalloc(sizeof *meter);
    *meter = (struct meter){options,
                            control,
                            tracer,
                            .scope.is_traced = tracer,
                            .start_times = host_read_times(),
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!options->only_measure && sampler_options_attach(&options->sampler))
        scope_attached(&meter->scope, &options->sampler);
    else
        scope_command(&meter->scope, control);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&meter->stop_asked, &attributes);
    take_first_census(meter);
    pthread_mutex_lock(&meter->lock);
    meter->has_thread = meter->can_see && !pthread_create(&meter->thread, NULL, watch, meter);
    meter->can_see = meter->has_thread;
    meter->start_time = meter->last.time = clock_now();
    pthread_mutex_unlock(&meter->lock);
    return meter;
}

/* An orphan that has ended is either in the census or in the supervisor's sum, once, provided that
 * the supervisor reaped nothing meanwhile. */
static struct census take_last_census(const struct meter *meter, uint64_t *orphans_cpu)
{
    const struct control *control = meter->control;
    for (int attempt = 1;; attempt++) {
        unsigned reaping = control->reaping;
        *orphans_cpu = control->orphans_cpu;
        struct census census = census_take(&meter->scope, &meter->last);
        if ((reaping % 2 == 0 && reaping == control->reaping) || attempt == MOST_FINAL_CENSUSES)
            return census;
        census_deinit(&census);
        usleep(REAPING_PAUSE / MICROSECOND);
    }
}

static uint64_t command_cpu(const struct meter *meter, const struct rusage *ended,
                            uint64_t orphans_cpu)
{
    uint64_t cpu = orphans_cpu + (ended ? rusage_cpu(ended) : 0);
    array_for_each (process, &meter->last.processes)
        if (!ended || process->pid != meter->control->command)
            cpu += process->cpu + process->reaped_cpu;
    /* The kernel sums nothing for the children of a process that ignores SIGCHLD. */
    cpu = MAX(cpu, (uint64_t)(meter->waiting.steady_cpu + meter->waiting.churn_cpu));
    return cpu - MIN(cpu, meter->control->launch_cpu);
}

/* The kernel's peak includes the copy of flame that the command was before its exec. Where that is
 * all it shows, only the censuses know better. */
static uint64_t command_peak_memory(const struct meter *meter, const struct rusage *ended)
{
    uint64_t peak = ended ? rusage_peak_memory(ended) : 0;
    uint64_t ours = meter->control->launch_memory;
    uint64_t tolerated = meter->peak_memory ? NEGLIGIBLE_MEMORY : SMALL_MEMORY;
    if (peak > tolerated && peak <= ours + MIN(ours / 2, LARGEST_MEMORY_SLACK))
        peak = 0;
    return MAX(peak, MAX(meter->peak_memory, meter->control->orphans_peak_memory));
}

static double steal_since(struct host_times start)
{
    struct host_times now = host_read_times();
    /* They count in ticks, of which one may be due to rounding. */
    if (now.stolen <= start.stolen + 1 || now.working <= start.working)
        return 0;
    return (double)(now.stolen - start.stolen) / (double)(now.working - start.working);
}

struct usage meter_finish(struct meter *meter, uint64_t end_time, const struct rusage *ended,
                          uint64_t attached_cpu)
{
    stop_watching(meter);
    uint64_t orphans_cpu;
    struct census census = take_last_census(meter, &orphans_cpu);
    census.time = MAX(end_time, meter->last.time + 1);
    add_census(meter, census, true);
    bool is_command = meter->scope.reaper;
    struct usage usage = {
        .cpu = is_command ? command_cpu(meter, ended, orphans_cpu) : attached_cpu,
        .elapsed = end_time - MIN(end_time, meter->start_time),
        .peak_memory = is_command ? command_peak_memory(meter, ended) : meter->peak_memory,
    };
    if (meter->can_see)
        waiting_conclude(&meter->waiting, steal_since(meter->start_times), &usage);
    return usage;
}

void meter_destroy(struct meter *meter)
{
    if (!meter)
        return;
    stop_watching(meter);
    pthread_cond_destroy(&meter->stop_asked);
    census_deinit(&meter->last);
    free(meter->scope.roots.items);
    free(meter->scope.strangers.items);
    free(meter);
}
