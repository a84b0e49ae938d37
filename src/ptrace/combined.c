#include "ptrace/combined.h"

#include "base/clock.h"
#include "base/id_map.h"
#include "ptrace/kernel_chains.h"
#include "ptrace/sampler.h"

/* Stops wait in memory, with their stacks, for the kernel's records of the same time. */
#define DRAIN_INTERVAL (50 * MILLISECOND)

struct combined_sampler {
    struct sampler base;
    struct sampler_options options;
    struct sampler *kernel, *tracer; /* both number a clock's metric and off-CPU time alike */
    struct id_map traced;            /* thread id to its kernel_chains */
    uint64_t start_time; /* of the tracer; earlier samples would lack their interpreted frames */
    const struct event_sink *sink; /* during a poll or stop */
};

static void forget(struct kernel_chains *chains)
{
    if (chains)
        kernel_chains_deinit(chains);
    free(chains);
}

static void take_from_tracer(void *context, const struct event *event)
{
    struct combined_sampler *self = context;
    struct kernel_chains *chains = id_map_get(&self->traced, event->tid);
    struct event passed = *event;
    if (event->kind == EVENT_EXIT) {
        forget(id_map_remove(&self->traced, event->tid));
        return;
    }
    if (event->kind == EVENT_FORK) {
        forget(id_map_put(&self->traced, event->tid, xcalloc(1, sizeof *chains)));
        passed.kind = EVENT_RESUME; /* a wait that the kernel reported ends here */
    }
    if (chains && event_has_sample(event))
        kernel_chains_deliver(chains, event, self->sink);
    else
        self->sink->deliver(self->sink->context, &passed);
}

static void drain_tracer(struct combined_sampler *self, uint64_t time)
{
    ptrace_sampler_drain(self->tracer, time, &(struct event_sink){take_from_tracer, self});
}

static void take_from_kernel(void *context, const struct event *event)
{
    struct combined_sampler *self = context;
    drain_tracer(self, event->time);
    if (event->kind == EVENT_MAP && !event->map.in_kernel)
        ptrace_sampler_offer(self->tracer, (struct candidate){(pid_t)event->pid});
    if (event->kind == EVENT_FORK && event->pid != event->parent.pid)
        ptrace_sampler_offer(self->tracer, (struct candidate){(pid_t)event->pid, event->time});
    struct kernel_chains *chains = id_map_get(&self->traced, event->tid);
    bool is_memory = event->kind == EVENT_SAMPLE &&
                     self->base.metrics.items[event->sample.metric].role == DECLARED_MEMORY;
    if (chains && !is_memory && (event_has_sample(event) || event->kind == EVENT_RESUME))
        kernel_chains_remember(chains, event);
    else if (event->kind != EVENT_SAMPLE || event->time >= self->start_time)
        self->sink->deliver(self->sink->context, event);
}

static void poll_both(struct sampler *sampler, int wake_fd, uint64_t deadline,
                      const struct event_sink *sink)
{
    struct combined_sampler *self = (struct combined_sampler *)sampler;
    uint64_t start = clock_now();
    self->sink = sink;
    self->kernel->operations->poll(self->kernel, wake_fd, MIN(deadline, start + DRAIN_INTERVAL),
                                   &(struct event_sink){take_from_kernel, self});
    /* Mappings of a later time may still be on their way. */
    drain_tracer(self, start);
    sampler->targets_ended = self->kernel->targets_ended;
}

static struct sampler_usage stop(struct sampler *sampler, const struct event_sink *sink)
{
    struct combined_sampler *self = (struct combined_sampler *)sampler;
    self->sink = sink;
    struct sampler_usage usage =
        self->kernel->operations->stop(self->kernel, &(struct event_sink){take_from_kernel, self});
    self->tracer->operations->stop(self->tracer, &(struct event_sink){take_from_tracer, self});
    return usage;
}

static void destroy(struct sampler *sampler)
{
    struct combined_sampler *self = (struct combined_sampler *)sampler;
    if (self->tracer)
        self->tracer->operations->destroy(self->tracer);
    if (self->kernel)
        self->kernel->operations->destroy(self->kernel);
    for (size_t i = 0; i < self->traced.capacity; i++)
        forget(self->traced.slots[i].value);
    id_map_deinit(&self->traced);
    free(self);
}

struct error *combined_sampler_start(sampler_start_function *start_kernel_sampler,
                                     const struct sampler_options *options,
                                     struct interpreter *interpreter, pid_t command,
                                     struct sampler **sampler)
{
    static const struct sampler_operations operations = {poll_both, stop, destroy};
    struct combined_sampler *self = xmalloc(sizeof *self);
    *self = (struct combined_sampler){.options = *options};
    self->options.frequency = ptrace_sampler_frequency(options);
    struct error *error = start_kernel_sampler(&self->options, command, &self->kernel);
    if (error) {
        interpreter->destroy(interpreter);
    } else {
        self->options.frequency = self->kernel->frequency;
        error = ptrace_sampler_start_selective(&self->options, interpreter, command, &self->tracer);
    }
    if (error) {
        destroy(&self->base);
        return error;
    }
    self->start_time = clock_now();
    ptrace_sampler_warn_of_limit(options);
    self->base = *self->kernel;
    self->base.operations = &operations;
    self->base.tracer = self->tracer->tracer;
    *sampler = &self->base;
    return NULL;
}
