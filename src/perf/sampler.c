#include "perf/sampler.h"

#include <errno.h>
#include <poll.h>

#include "base/clock.h"
#include "base/id_map.h"
#include "base/log.h"
#include "base/procfs.h"
#include "base/units.h"
#include "perf/helper.h"
#include "perf/refusal.h"
#include "sample/host.h"
#include "sample/sleeping_threads.h"
#include "sample/targets.h"

enum { NOTABLE_PERIODS = 100, NOTABLE_PERCENT = 25 };
/* The sample, and the records of leaving the CPU and of coming back. */
enum { RECORDS_PER_WAIT = 3 };
/* Each mapping wakes us, so that its file is opened before it can be deleted. A stream of short
 * processes would do that thousands of times a second, so past a burst the wake-ups are spaced. */
enum { FREE_TASK_WAKEUPS = 32, PERIODS_BETWEEN_TASK_WAKEUPS = 4 };
#define USUAL_TASK_INTERVAL (16 * MILLISECOND) /* wake-ups that are rarer are never delayed */
#define LONGEST_TASK_PAUSE (4 * MILLISECOND)

struct perf_sampler {
    struct sampler base;
    struct perf_plan plan;
    struct perf_events events;
    /* The caller's descriptor, then an event for each ring. */
    struct pollfd *poll_fds;
    struct perf_ring **pending;  /* a heap, by the time of each ring's oldest record */
    struct id_map chosen_events; /* (ring, tid) to the id of the one event that counts there */
    bool needs_description;
    bool has_drained_tasks; /* in the last drain */
    uint64_t paused_until;  /* lags behind the clock while wake-ups are rare */
    uint64_t clock_offset;  /* from the kernel's time to ours, modulo 2^64 */

    const struct perf_channel *timer; /* the channel that tells the CPU time */
    uint64_t timer_period;            /* 0 unless it is a clock */
    uint64_t sampled_period;          /* the sum over its samples */
    uint64_t ended_threads;
};

static uint64_t choice_key(const struct perf_sampler *self, const struct perf_ring *ring,
                           uint32_t tid)
{
    return (uint64_t)(ring - self->events.rings) << 32 | tid;
}

/* A thread with two events for one ring would count twice, so only the first to give a
 * sample is kept. */
static bool is_duplicate(struct perf_sampler *self, const struct perf_ring *ring)
{
    const struct event *event = &ring->record.event;
    if (event->kind == EVENT_EXIT)
        for (size_t i = 0; i < self->events.ring_count; i++)
            free(id_map_remove(&self->chosen_events,
                               choice_key(self, &self->events.rings[i], event->tid)));
    if (event->kind != EVENT_SAMPLE)
        return false;
    uint64_t key = choice_key(self, ring, event->tid);
    uint64_t *chosen = id_map_get(&self->chosen_events, key);
    if (!chosen) {
        chosen = xmalloc(sizeof *chosen);
        *chosen = ring->record.id;
        id_map_put(&self->chosen_events, key, chosen);
    }
    return *chosen != ring->record.id;
}

static const struct perf_channel *channel_of(const struct perf_sampler *self,
                                             const struct perf_ring *ring)
{
    return perf_events_channel(&self->events, &self->plan, (size_t)(ring - self->events.rings));
}

/* Reports as much of the ring's total loss as has not been reported yet. */
static void report_loss(struct perf_sampler *self, struct perf_ring *ring, uint64_t total,
                        uint64_t time, const struct event_sink *sink)
{
    static const enum event_kind kinds[] = {
        [PERF_FOR_SAMPLES] = EVENT_LOST_SAMPLES,
        [PERF_FOR_WAITS] = EVENT_LOST_WAITS,
        [PERF_FOR_TASKS] = EVENT_LOST_MAPPINGS,
        [PERF_FOR_FAULTS] = EVENT_LOST_SAMPLES,
    };
    const struct perf_channel *channel = channel_of(self, ring);
    const struct event event = {kinds[channel->purpose], .time = time,
                                .lost = total - MIN(total, ring->reported_lost)};
    ring->reported_lost += event.lost;
    if (channel == self->timer)
        self->sampled_period += event.lost * self->timer_period;
    sink->deliver(sink->context, &event);
}

/* The kernel counts lost records, so this is the least number of samples among them. */
static uint64_t fewest_lost(const struct perf_sampler *self, const struct perf_ring *ring)
{
    bool has_waits = channel_of(self, ring)->purpose == PERF_FOR_WAITS;
    return ring->lost_records / (has_waits ? RECORDS_PER_WAIT : 1);
}

/* The kernel's own frames are the same for every page, and would hide who touched it. */
static void keep_resident_bytes(struct sample *sample, const struct perf_ring *ring)
{
    sample->period = ring->attributes.sample_period * (uint64_t)getpagesize();
    while (sample->chain_length && *sample->chain != (uint64_t)PERF_CONTEXT_USER) {
        sample->chain++;
        sample->chain_length--;
    }
    sample->in_kernel &= !sample->stack_size;
}

static void deliver(struct perf_sampler *self, struct perf_ring *ring,
                    const struct event_sink *sink)
{
    struct event *event = &ring->record.event;
    event->time += self->clock_offset;
    if (event->kind == EVENT_LOST_SAMPLES) {
        ring->lost_records += event->lost;
        report_loss(self, ring, fewest_lost(self, ring), event->time, sink);
        return;
    }
    /* The idle task, a task of another pid namespace, or one that has been reaped. */
    if ((event->kind == EVENT_SAMPLE || event->kind == EVENT_RESUME) && (int32_t)event->tid <= 0)
        return;
    if (event->kind == EVENT_SAMPLE) {
        const struct perf_channel *channel = channel_of(self, ring);
        event->sample.metric = channel->metric;
        if (channel->purpose == PERF_FOR_WAITS)
            event->kind = EVENT_WAIT;
        if (channel->purpose == PERF_FOR_FAULTS)
            keep_resident_bytes(&event->sample, ring);
        if (channel == self->timer)
            self->sampled_period += event->sample.period;
    }
    self->ended_threads += event->kind == EVENT_EXIT;
    sink->deliver(sink->context, event);
}

static void sift_down(struct perf_ring **heap, size_t count, size_t parent)
{
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        if (child + 1 < count &&
            heap[child + 1]->record.event.time < heap[child]->record.event.time)
            child++;
        if (heap[parent]->record.event.time <= heap[child]->record.event.time)
            return;
        struct perf_ring *earlier = heap[child];
        heap[child] = heap[parent];
        heap[parent] = earlier;
    }
}

static bool has_record_by(struct perf_ring *ring, uint64_t horizon)
{
    return perf_ring_peek(ring) && ring->record.event.time <= horizon;
}

/* Merges the rings by the kernel's time. `horizon` was read before the rings are, so whatever
 * caused a record up to then, such as the mapping under a sample, is in the rings already, and
 * nothing need wait. */
static void drain(struct perf_sampler *self, uint64_t horizon, const struct event_sink *sink)
{
    size_t count = 0;
    for (size_t i = 0; i < self->events.ring_count; i++) {
        struct perf_ring *ring = &self->events.rings[i];
        if (!ring->page)
            continue;
        perf_ring_refresh(ring);
        if (has_record_by(ring, horizon))
            self->pending[count++] = ring;
    }
    for (size_t parent = count / 2; parent-- > 0;)
        sift_down(self->pending, count, parent);
    while (count) {
        struct perf_ring *ring = self->pending[0];
        self->has_drained_tasks |= ring->attributes.task;
        ring->samples += ring->record.event.kind == EVENT_SAMPLE;
        if (!self->events.may_overlap || !is_duplicate(self, ring))
            deliver(self, ring, sink);
        perf_ring_pop(ring);
        if (!has_record_by(ring, horizon))
            self->pending[0] = self->pending[--count];
        sift_down(self->pending, count, 0);
    }
}

static void describe_targets(const struct perf_sampler *self, const struct event_sink *sink)
{
    const struct sampler_options *options = self->plan.options;
    AUTO_FREE pid_list pids = {0};
    targets_list_processes(options, &pids);
    array_for_each (pid, &pids)
        target_describe(*pid, 0, sink);
    if (self->events.refused_thread) {
        AUTO_FREE char *note = targets_describe_refused(self->events.refused_thread);
        sink->deliver(sink->context, &(struct event){EVENT_NOTE, .name = note});
    }
    array_for_each (channel, &self->plan.channels)
        if (channel->purpose == PERF_FOR_WAITS)
            sleeping_threads_sample(options, &self->events.threads, channel->metric, sink);
}

/* An event whose tasks have all ended reports a hang-up for ever, so the ring's next one takes its
 * place. Returns whether any ring still has one. */
static bool replace_ended_events(struct perf_sampler *self)
{
    bool any_left = false;
    for (size_t ring = 0; ring < self->events.ring_count; ring++) {
        struct pollfd *polled = &self->poll_fds[1 + ring];
        if (polled->revents & POLLHUP) {
            int ended = take_descriptor(&polled->fd);
            bool passed = false;
            array_for_each (descriptor, &self->events.descriptors) {
                if (passed && descriptor->ring == ring) {
                    polled->fd = descriptor->fd;
                    break;
                }
                passed |= descriptor->fd == ended;
            }
        }
        any_left |= polled->fd >= 0;
    }
    return any_left;
}

static bool has_undelivered_records(const struct perf_sampler *self)
{
    for (size_t i = 0; i < self->events.ring_count; i++)
        if (self->events.rings[i].record_size)
            return true;
    return false;
}

/* Whether the rings should be left alone until `paused_until`. They have room for many periods of
 * one clock, but may not for other events or for stack copies of a chosen size. */
static bool should_pause(struct perf_sampler *self)
{
    bool has_only_tasks_and_timer = self->plan.channels.count == 2 && self->timer_period;
    if (!self->has_drained_tasks || !has_only_tasks_and_timer || self->plan.options->stack_bytes)
        return false;
    self->has_drained_tasks = false;
    uint64_t now = clock_now();
    uint64_t pause = MIN(PERIODS_BETWEEN_TASK_WAKEUPS * self->timer_period, LONGEST_TASK_PAUSE);
    uint64_t earliest = now - MIN(now, FREE_TASK_WAKEUPS * USUAL_TASK_INTERVAL);
    self->paused_until = MIN(MAX(self->paused_until, earliest) + USUAL_TASK_INTERVAL, now + pause);
    return self->paused_until > now;
}

static void poll_rings(struct sampler *sampler, int wake_fd, uint64_t deadline,
                       const struct event_sink *sink)
{
    struct perf_sampler *self = (struct perf_sampler *)sampler;
    if (self->needs_description)
        describe_targets(self, sink);
    self->needs_description = false;
    /* A record from just past the last horizon may have used up its wake-up. */
    if (has_undelivered_records(self))
        deadline = MIN(deadline, clock_now() + MILLISECOND);
    bool pauses = should_pause(self);
    struct timespec timeout = clock_until(pauses ? MIN(deadline, self->paused_until) : deadline);
    self->poll_fds[0] = (struct pollfd){wake_fd, POLLIN};
    if (ppoll(self->poll_fds, pauses ? 1 : 1 + self->events.ring_count, &timeout, NULL) > 0 &&
        !pauses)
        sampler->targets_ended = !replace_ended_events(self);
    drain(self, clock_now() - self->clock_offset, sink);
}

/* The clock starts anew in each thread, so the last part of a period is in no sample. */
static void note_short_lived_threads(const struct perf_sampler *self,
                                     const struct sampler_usage *usage,
                                     const struct event_sink *sink)
{
    uint64_t period = self->timer_period;
    uint64_t missed = MIN(usage->unsampled_time, self->ended_threads * period);
    if (!period || missed < NOTABLE_PERIODS * period || !self->plan.with_kernel)
        return;
    uint64_t percent = 100 * missed / MAX(usage->cpu_time, 1);
    AUTO_FREE char *text = xasprintf(
        "%d%% of the CPU time is in no sample: %s processes and threads ended, and those that ran "
        "for less than %s may be missing. Raise --frequency to see them.",
        (int)percent, format_count(self->ended_threads).text, format_duration(period).text);
    if (percent >= NOTABLE_PERCENT)
        sink->deliver(sink->context,
                      &(struct event){EVENT_NOTE, .time = clock_now(), .name = text});
}

/* The kernel reports a loss with the next record, so the last one has gone unreported. And only the
 * counter tells how many of the records that a ring of waits lost were waits. */
static void report_final_loss(struct perf_sampler *self, struct perf_ring *ring,
                              const struct perf_counts *counts, const struct event_sink *sink)
{
    uint64_t lost = MAX(ring->lost_records, counts->lost);
    if (channel_of(self, ring)->purpose == PERF_FOR_WAITS)
        lost = MIN(lost, counts->value - MIN(counts->value, ring->samples));
    if (lost > ring->reported_lost)
        report_loss(self, ring, lost, clock_now(), sink);
}

static struct sampler_usage stop(struct sampler *sampler, const struct event_sink *sink)
{
    struct perf_sampler *self = (struct perf_sampler *)sampler;
    perf_events_disable(&self->events);
    drain(self, NEVER, sink);

    AUTO_FREE struct perf_counts *totals = xcalloc(self->events.ring_count, sizeof *totals);
    array_for_each (descriptor, &self->events.descriptors) {
        struct perf_counts counts = {0};
        if (read(descriptor->fd, &counts, sizeof counts) < 0)
            continue;
        totals[descriptor->ring].value += counts.value;
        totals[descriptor->ring].time_running += counts.time_running;
        totals[descriptor->ring].lost += counts.lost;
    }
    struct sampler_usage usage = {0};
    for (size_t i = 0; i < self->events.ring_count; i++) {
        struct perf_ring *ring = &self->events.rings[i];
        report_final_loss(self, ring, &totals[i], sink);
        if (channel_of(self, ring) == self->timer)
            usage.cpu_time += totals[i].time_running;
    }
    bool time_is_inflated = self->plan.options->all_cpus || self->events.may_overlap;
    if (self->timer_period && time_is_inflated)
        usage.cpu_time = self->sampled_period;
    if (self->timer_period && usage.cpu_time > self->sampled_period)
        usage.unsampled_time = usage.cpu_time - self->sampled_period;
    note_short_lived_threads(self, &usage, sink);
    return usage;
}

static void destroy(struct sampler *sampler)
{
    struct perf_sampler *self = (struct perf_sampler *)sampler;
    perf_events_close(&self->events);
    close_descriptor(&sampler->kallsyms_fd);
    for (size_t i = 0; i < self->chosen_events.capacity; i++)
        free(self->chosen_events.slots[i].value);
    id_map_deinit(&self->chosen_events);
    free(self->poll_fds);
    free(self->pending);
    free(self);
}

static bool wants_privilege(int code)
{
    return code == EACCES || code == EPERM || code == ENOMEM;
}

/* Since Linux 6.15, a second mapping of a ring stays charged to its user until all their processes
 * have ended, which can break io_uring. There the helper maps the rings only if we cannot. */
static int open_through_helper(struct perf_events *events, struct perf_plan plan,
                               const struct sudo_channel *helper)
{
    plan.helper = helper;
    plan.full_rings_only = true;
    int code = host_kernel_is_at_least("6.15") ? perf_events_open(events, &plan) : ENOMEM;
    plan.full_rings_only = false;
    plan.helper_maps_rings = true;
    return code == ENOMEM ? perf_events_open(events, &plan) : code;
}

static bool needs_kernel(const struct perf_plan *plan)
{
    array_for_each (channel, &plan->channels)
        if (channel->purpose == PERF_FOR_WAITS || channel->event.kernel_only)
            return true;
    return false;
}

/* Tries with our own rights, then through sudo, then without the kernel's frames. */
static struct error *open_events(struct perf_sampler *self)
{
    struct perf_plan *plan = &self->plan;
    const struct sampler_options *options = plan->options;
    bool may_sudo = options->sudo && geteuid();
    struct perf_plan first = *plan;
    first.full_rings_only = may_sudo;
    int code = perf_events_open(&self->events, &first);

    AUTO(sudo_channel_close) struct sudo_channel helper = {0};
    struct error *sudo_failure = NULL;
    if (wants_privilege(code) && may_sudo && !perf_call_is_blocked()) {
        sudo_failure = perf_helper_start(&helper, options->all_cpus, &self->base.kallsyms_fd);
        code = sudo_failure ? perf_events_open(&self->events, plan)
                            : open_through_helper(&self->events, *plan, &helper);
    }
    if (wants_privilege(code) && !needs_kernel(plan)) {
        plan->with_kernel = false;
        code = perf_events_open(&self->events, plan);
    }
    if (!code && sudo_failure && !plan->with_kernel)
        log_note("%s, so only user space is sampled", sudo_failure->message);
    const struct perf_channel *last = &plan->channels.items[self->events.last_channel];
    plan->event = (last->purpose == PERF_FOR_SAMPLES ? last : self->timer)->event;
    struct error *error = code ? perf_refusal_explain(code, plan, sudo_failure) : NULL;
    error_destroy(sudo_failure);
    return error;
}

static uint32_t allowed_frequency(uint64_t wanted)
{
    long limit = host_kernel_setting("perf_event_max_sample_rate", (long)wanted);
    if ((long)wanted <= limit || limit < 1)
        return (uint32_t)wanted;
    log_warning("sampling at %ld Hz, the most that kernel.perf_event_max_sample_rate allows",
                limit);
    return (uint32_t)limit;
}

static struct perf_channel *add_channel(struct perf_plan *plan, struct perf_channel channel)
{
    plan->channels.items[plan->channels.count] = channel;
    return &plan->channels.items[plan->channels.count++];
}

static void declare_metrics(struct perf_sampler *self, const struct perf_event_list *events)
{
    struct perf_plan *plan = &self->plan;
    struct declared_metrics *metrics = &self->base.metrics;
    /* Task records first, so that no sample precedes the mappings that it needs. */
    add_channel(plan, (struct perf_channel){PERF_FOR_TASKS});
    array_for_each (event, events) {
        struct perf_channel *channel =
            add_channel(plan, (struct perf_channel){PERF_FOR_SAMPLES, *event});
        const struct metric_declaration metric = {
            .name = channel->event.name,
            .unit = event->is_clock ? "nanoseconds" : "count",
            .period = event->is_clock ? SECOND / plan->frequency : 0,
        };
        channel->metric = metrics_declare(metrics, metric);
        if (event == perf_event_list_timer(events)) {
            self->timer = channel;
            self->timer_period = metric.period;
        }
    }
    if (plan->options->off_cpu)
        add_channel(plan, (struct perf_channel){
                              PERF_FOR_WAITS, .metric = metrics_declare(metrics, OFF_CPU_METRIC)});
    const struct metric_declaration resident = {"resident_space", "bytes", DECLARED_MEMORY};
    if (plan->options->resident_memory)
        add_channel(plan, (struct perf_channel){PERF_FOR_FAULTS,
                                                .metric = metrics_declare(metrics, resident)});
}

struct error *perf_sampler_start(const struct sampler_options *options, pid_t command,
                                 struct sampler **sampler)
{
    static const struct sampler_operations operations = {poll_rings, stop, destroy};
    struct perf_plan plan = {.options = options, .command = command, .with_kernel = true};
    struct perf_event_list events;
    TRY(perf_catalogue_parse(options->events, &events));
    plan.frequency = allowed_frequency(options->frequency ?: PERF_DEFAULT_FREQUENCY);

    struct perf_sampler *self = xcalloc(1, sizeof *self);
    self->plan = plan;
    self->needs_description = sampler_options_attach(options);
    self->base = (struct sampler){
        .operations = &operations,
        .name = "perf",
        .frequency = plan.frequency,
        .kallsyms_fd = -1,
    };
    self->clock_offset = (uint64_t)host_monotonic_offset();
    declare_metrics(self, &events);
    struct error *error = open_events(self);
    if (error) {
        destroy(&self->base);
        return error;
    }
    self->base.sees_kernel = self->plan.with_kernel;
    self->pending = xcalloc(self->events.ring_count, sizeof(struct perf_ring *));
    self->poll_fds = xcalloc(1 + self->events.ring_count, sizeof *self->poll_fds);
    for (size_t i = 0; i < self->events.ring_count; i++) {
        const struct perf_ring *ring = &self->events.rings[i];
        self->poll_fds[1 + i] = (struct pollfd){ring->page ? ring->fd : -1, POLLIN};
    }
    *sampler = &self->base;
    return NULL;
}
