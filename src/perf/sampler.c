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
#include "sample/targets.h"

enum { DEFAULT_FREQUENCY = 997, NOTABLE_PERIODS = 100, NOTABLE_PERCENT = 25 };

struct perf_sampler {
    struct sampler base;
    struct perf_plan plan;
    struct perf_events events;
    /* The caller's descriptor, then an event for each ring. */
    struct pollfd *waits;
    struct perf_ring **pending;  /* a heap, by the time of each ring's oldest record */
    struct id_map chosen_events; /* (ring, tid) to the id of the one event that counts there */
    bool needs_description;
    uint64_t sampled_period, ended_threads;
};

static uint64_t choice_key(const struct perf_sampler *self, const struct perf_ring *ring,
                           uint32_t tid)
{
    return (uint64_t)(ring - self->events.rings) << 32 | tid;
}

/* A thread with two events for one ring would count twice, so the first that speaks is kept. */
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

static void deliver(struct perf_sampler *self, struct perf_ring *ring, struct event *event,
                    const struct event_sink *sink)
{
    if (event->kind == EVENT_LOST_SAMPLES) {
        ring->reported_lost += event->lost;
        if (ring->purpose == PERF_FOR_TASKS)
            event->kind = EVENT_LOST_MAPPINGS;
        if (ring->purpose == PERF_FOR_SAMPLES)
            self->sampled_period += event->lost * self->base.period;
    } else if (event->kind == EVENT_SAMPLE || event->kind == EVENT_RESUME) {
        /* The idle task, a task of another pid namespace, or one that has been reaped. */
        if ((int32_t)event->tid <= 0)
            return;
        if (event->kind == EVENT_SAMPLE && ring->purpose == PERF_FOR_WAITS)
            event->kind = EVENT_WAIT;
        if (event->kind == EVENT_SAMPLE)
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

/* Merges the rings by time. `horizon` was read before the rings are, so whatever caused a record up
 * to then, such as the mapping under a sample, is in the rings already, and nothing need wait. */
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
        if (!self->events.may_overlap || !is_duplicate(self, ring))
            deliver(self, ring, &ring->record.event, sink);
        perf_ring_pop(ring);
        if (!has_record_by(ring, horizon))
            self->pending[0] = self->pending[--count];
        sift_down(self->pending, count, 0);
    }
}

static void describe_targets(const struct sampler_options *options, const struct event_sink *sink)
{
    AUTO_FREE pid_list pids = {0};
    if (options->all_cpus)
        procfs_list_processes(&pids);
    array_for_each (pid, &options->processes)
        array_push(&pids, *pid);
    array_for_each (tid, &options->threads)
        array_push(&pids, (pid_t)procfs_status_number(*tid, "Tgid"));
    array_for_each (pid, &pids)
        target_describe(*pid, 0, sink);
}

/* An event whose tasks have all ended reports a hang-up for ever, so the ring's next one takes its
 * place. Returns whether any ring still has one. */
static bool replace_ended_events(struct perf_sampler *self)
{
    bool any_left = false;
    for (size_t ring = 0; ring < self->events.ring_count; ring++) {
        struct pollfd *wait = &self->waits[1 + ring];
        if (wait->revents & POLLHUP) {
            int ended = take_descriptor(&wait->fd);
            bool passed = false;
            array_for_each (descriptor, &self->events.descriptors) {
                if (passed && descriptor->ring == ring) {
                    wait->fd = descriptor->fd;
                    break;
                }
                passed |= descriptor->fd == ended;
            }
        }
        any_left |= wait->fd >= 0;
    }
    return any_left;
}

static bool has_leftovers(const struct perf_sampler *self)
{
    for (size_t i = 0; i < self->events.ring_count; i++)
        if (self->events.rings[i].record_size)
            return true;
    return false;
}

static void poll_rings(struct sampler *sampler, int wake_fd, uint64_t deadline,
                       const struct event_sink *sink)
{
    struct perf_sampler *self = (struct perf_sampler *)sampler;
    if (self->needs_description)
        describe_targets(self->plan.options, sink);
    self->needs_description = false;
    /* A record from just past the last horizon may have used up its wake-up. */
    if (has_leftovers(self))
        deadline = MIN(deadline, clock_now() + MILLISECOND);
    struct timespec timeout = clock_until(deadline);
    self->waits[0] = (struct pollfd){wake_fd, POLLIN};
    if (ppoll(self->waits, 1 + self->events.ring_count, &timeout, NULL) > 0)
        sampler->targets_ended = !replace_ended_events(self);
    drain(self, clock_now(), sink);
}

/* The clock starts anew in each thread, so the last part of a period is in no sample. */
static void note_short_lives(const struct perf_sampler *self, const struct sampler_usage *usage,
                             const struct event_sink *sink)
{
    uint64_t period = self->base.period;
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

static struct sampler_usage stop(struct sampler *sampler, const struct event_sink *sink)
{
    struct perf_sampler *self = (struct perf_sampler *)sampler;
    perf_events_disable(&self->events);
    drain(self, NEVER, sink);

    struct sampler_usage usage = {0};
    AUTO_FREE uint64_t *lost = xcalloc(self->events.ring_count, sizeof *lost);
    array_for_each (descriptor, &self->events.descriptors) {
        struct perf_counts counts = {0};
        if (read(descriptor->fd, &counts, sizeof counts) < 0)
            continue;
        lost[descriptor->ring] += counts.lost;
        if (self->events.rings[descriptor->ring].purpose == PERF_FOR_SAMPLES)
            usage.cpu_time += counts.time_running;
    }
    /* The kernel reports a loss with the next record, so the last one has gone unreported. */
    for (size_t i = 0; i < self->events.ring_count; i++) {
        struct perf_ring *ring = &self->events.rings[i];
        struct event event = {.kind = EVENT_LOST_SAMPLES, .time = clock_now()};
        event.lost = lost[i] - ring->reported_lost;
        if (lost[i] > ring->reported_lost)
            deliver(self, ring, &event, sink);
    }
    bool time_is_inflated = self->plan.options->all_cpus || self->events.may_overlap;
    if (self->plan.event.is_clock && time_is_inflated)
        usage.cpu_time = self->sampled_period;
    if (self->plan.event.is_clock && usage.cpu_time > self->sampled_period)
        usage.unsampled_time = usage.cpu_time - self->sampled_period;
    note_short_lives(self, &usage, sink);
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
    free(self->waits);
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

static struct error *climb_ladder(struct perf_sampler *self)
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
    if (wants_privilege(code) && !options->off_cpu && !plan->event.kernel_only) {
        plan->with_kernel = false;
        code = perf_events_open(&self->events, plan);
    }
    if (!code && sudo_failure && !plan->with_kernel)
        log_note("%s, so only user space is sampled", sudo_failure->message);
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

struct error *perf_sampler_start(const struct sampler_options *options, pid_t command,
                                 struct sampler **sampler)
{
    static const struct sampler_operations operations = {poll_rings, stop, destroy};
    struct perf_plan plan = {.options = options, .command = command, .with_kernel = true};
    TRY(perf_catalogue_find(options->event, &plan.event));
    plan.frequency = allowed_frequency(options->frequency ?: DEFAULT_FREQUENCY);

    struct perf_sampler *self = xcalloc(1, sizeof *self);
    self->plan = plan;
    self->needs_description = sampler_options_attach(options);
    self->base = (struct sampler){
        .operations = &operations,
        .name = "perf",
        .event_name = plan.event.name,
        .unit = plan.event.is_clock ? "nanoseconds" : "count",
        .frequency = plan.frequency,
        .period = plan.event.is_clock ? SECOND / plan.frequency : 0,
        .kallsyms_fd = -1,
    };
    struct error *error = climb_ladder(self);
    if (error) {
        destroy(&self->base);
        return error;
    }
    self->base.sees_kernel = self->plan.with_kernel;
    self->pending = xcalloc(self->events.ring_count, sizeof(struct perf_ring *));
    self->waits = xcalloc(1 + self->events.ring_count, sizeof *self->waits);
    for (size_t i = 0; i < self->events.ring_count; i++) {
        const struct perf_ring *ring = &self->events.rings[i];
        self->waits[1 + i] = (struct pollfd){ring->page ? ring->fd : -1, POLLIN};
    }
    *sampler = &self->base;
    return NULL;
}
