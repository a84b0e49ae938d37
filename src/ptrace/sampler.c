#include "ptrace/sampler.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "ptrace/tracer.h"
#include "sample/host.h"

enum { DEFAULT_FREQUENCY = 199, HIGHEST_FREQUENCY = 2000 };
enum { NOTABLE_PERIODS = 10, NOTABLE_PERCENT = 10 };

struct ptrace_sampler {
    struct sampler base;
    struct event_queue queue;
    struct tracer tracer;

    pthread_t thread;
    bool has_thread;
    sem_t attached;
    struct error *attach_error;
    _Atomic bool has_detached;
};

static void do_nothing(int signal)
{
}

static void set_up_signals(void)
{
    sigaction(TRACER_ALARM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, TRACER_ALARM);
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    /* Or every stop would wake the sampler's thread too. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP}, NULL);
    /* The command gets its own Ctrl-Z only while we run to pass it on. */
    const int job_control[] = {SIGTSTP, SIGTTIN, SIGTTOU};
    for (size_t i = 0; i < LENGTH_OF(job_control); i++)
        sigaction(job_control[i], &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

static void *trace(void *context)
{
    struct ptrace_sampler *self = context;
    struct error *error = tracer_attach(&self->tracer);
    if (!error) {
        set_up_signals();
        /* A stopped thread waits for us, so we should not wait for a CPU. */
        if (!host_raise_priority(gettid()))
            host_shorten_time_slice();
    }
    self->base.tracer = self->tracer.should_detach ? 0 : gettid();
    self->attach_error = error;
    sem_post(&self->attached);
    if (!error)
        tracer_run(&self->tracer);
    tracer_detach(&self->tracer);
    self->has_detached = true;
    event_queue_wake_reader(&self->queue, true);
    return NULL;
}

static void end_thread(struct ptrace_sampler *self)
{
    if (!self->has_thread)
        return;
    self->tracer.should_detach = true;
    pthread_kill(self->thread, TRACER_ALARM);
    pthread_join(self->thread, NULL);
    self->has_thread = false;
}

static void poll_queue(struct sampler *sampler, int wake_fd, uint64_t deadline,
                       const struct event_sink *sink)
{
    struct ptrace_sampler *self = (struct ptrace_sampler *)sampler;
    struct pollfd waits[] = {{wake_fd, POLLIN}, {self->queue.wakeup_fd, POLLIN}};
    const struct timespec timeout = clock_until(deadline);
    ppoll(waits, LENGTH_OF(waits), &timeout, NULL);
    eventfd_read(self->queue.wakeup_fd, &(eventfd_t){0});
    event_queue_drain(&self->queue, NEVER, sink);
    sampler->targets_ended = self->has_detached;
}

static void note_missed_time(const struct tracees *tracees, const struct event_sink *sink)
{
    const struct shared_account *shared_account = &tracees->shared_account;
    if (shared_account->leftover < NOTABLE_PERIODS * shared_account->period)
        return;
    uint64_t percent = 100 * (uint64_t)shared_account->leftover / shared_account->cpu_time;
    AUTO_FREE char *text =
        tracees->is_selective
            ? xasprintf("%d%% of %s's CPU time is in no sample: threads slept or ended before they "
                        "were caught running. Raise --frequency.",
                        (int)percent, tracees->interpreter->language)
            : xasprintf(
                  "%d%% of the CPU time is in no sample: threads slept or ended before the "
                  "ptrace sampler caught them running. Raise --frequency, or allow perf events.",
                  (int)percent);
    if (percent >= NOTABLE_PERCENT)
        sink->deliver(sink->context,
                      &(struct event){EVENT_NOTE, .time = clock_now(), .name = text});
}

static void note_missed_waiting(const struct shared_account *account, const struct event_sink *sink)
{
    if (account->missed_waiting < NOTABLE_PERIODS * (uint64_t)account->period ||
        100 * account->missed_waiting < NOTABLE_PERCENT * account->cpu_time)
        return;
    AUTO_FREE char *text = xasprintf(
        "%s off the CPU is in no sample: threads woke before they were caught waiting, or flame "
        "had stopped them. For short waits, raise --frequency.",
        format_duration(account->missed_waiting).text);
    sink->deliver(sink->context, &(struct event){EVENT_NOTE, .time = clock_now(), .name = text});
}

static struct sampler_usage stop(struct sampler *sampler, const struct event_sink *sink)
{
    struct ptrace_sampler *self = (struct ptrace_sampler *)sampler;
    end_thread(self);
    event_queue_drain(&self->queue, NEVER, sink);
    note_missed_time(&self->tracer.tracees, sink);
    note_missed_waiting(&self->tracer.tracees.shared_account, sink);
    return (struct sampler_usage){.cpu_time = self->tracer.tracees.shared_account.cpu_time};
}

static void destroy(struct sampler *sampler)
{
    struct ptrace_sampler *self = (struct ptrace_sampler *)sampler;
    end_thread(self);
    event_queue_deinit(&self->queue);
    sem_destroy(&self->attached);
    free(self->tracer.candidates.offered.items);
    struct interpreter *interpreter = self->tracer.tracees.interpreter;
    if (interpreter)
        interpreter->destroy(interpreter);
    free(self);
}

static struct error *start_thread(struct ptrace_sampler *self)
{
    sem_init(&self->attached, 0, 0);
    TRY(event_queue_init(&self->queue));
    int code = pthread_create(&self->thread, NULL, trace, self);
    if (code)
        return error_remedy(error_system(code, "cannot start the tracer"),
                            "raise the limit on processes or memory");
    self->has_thread = true;
    TEMP_FAILURE_RETRY(sem_wait(&self->attached));
    return self->attach_error;
}

uint64_t ptrace_sampler_frequency(const struct sampler_options *options)
{
    return MIN(options->frequency ?: DEFAULT_FREQUENCY, HIGHEST_FREQUENCY);
}

void ptrace_sampler_warn_of_limit(const struct sampler_options *options)
{
    if (options->frequency > HIGHEST_FREQUENCY)
        log_warning("sampling at %d Hz, the most that the ptrace sampler does", HIGHEST_FREQUENCY);
}

static struct error *start(const struct sampler_options *options, struct interpreter *interpreter,
                           bool is_selective, pid_t command, struct sampler **sampler)
{
    static const struct sampler_operations operations = {poll_queue, stop, destroy};
    uint64_t frequency = ptrace_sampler_frequency(options);
    struct ptrace_sampler *self = xcalloc(1, sizeof *self);
    self->base = (struct sampler){
        .operations = &operations,
        .name = "ptrace",
        .frequency = frequency,
        .sees_kernel = true,
        .kallsyms_fd = -1,
    };
    self->tracer.command = command;
    self->tracer.tracees.options = options;
    self->tracer.tracees.interpreter = interpreter;
    self->tracer.tracees.is_selective = is_selective;
    self->tracer.tracees.queue = &self->queue;
    const struct metric_declaration cpu = {"cpu-clock", "nanoseconds",
                                           .period = SECOND / frequency};
    self->tracer.tracees.shared_account.period = (int64_t)cpu.period;
    self->tracer.tracees.cpu_metric = metrics_declare(&self->base.metrics, cpu);
    if (options->off_cpu)
        self->tracer.tracees.off_cpu_metric = metrics_declare(&self->base.metrics, OFF_CPU_METRIC);
    struct error *error = start_thread(self);
    if (error) {
        destroy(&self->base);
        return error;
    }
    ptrace_sampler_warn_of_limit(options);
    *sampler = &self->base;
    return NULL;
}

struct error *ptrace_sampler_start(const struct sampler_options *options,
                                   struct interpreter *interpreter, pid_t command,
                                   struct sampler **sampler)
{
    return start(options, interpreter, false, command, sampler);
}

struct error *ptrace_sampler_start_selective(const struct sampler_options *options,
                                             struct interpreter *interpreter, pid_t command,
                                             struct sampler **sampler)
{
    return start(options, interpreter, true, command, sampler);
}

void ptrace_sampler_offer(struct sampler *sampler, struct candidate candidate)
{
    struct ptrace_sampler *self = (struct ptrace_sampler *)sampler;
    if (!self->has_detached)
        candidates_offer(&self->tracer.candidates, candidate);
}

void ptrace_sampler_drain(struct sampler *sampler, uint64_t time, const struct event_sink *sink)
{
    event_queue_drain(&((struct ptrace_sampler *)sampler)->queue, time, sink);
}
