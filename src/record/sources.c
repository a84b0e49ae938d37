#include "record/sources.h"

#include "base/clock.h"
#include "profile/weighing.h"

/* The rest of a sleeping thread's deep stack can be read only while it still sleeps. */
#define OFF_CPU_DRAIN_INTERVAL (20 * MILLISECOND)

struct input {
    struct sources *sources;
    struct sample_source *source;                /* null for the sampler */
    metric_id metric_ids[MOST_DECLARED_METRICS]; /* by the number that its samples carry */
};

struct sources {
    struct sampler *sampler;
    struct input sampler_input;
    ARRAY(struct input) others;
    uint64_t drain_interval;
    const struct event_sink *sink; /* during a poll or stop */
};

static struct input add_metrics(struct sources *sources, const struct declared_metrics *metrics,
                                struct profile *profile)
{
    static const enum metric_role roles[] = {
        [DECLARED_EVENT] = METRIC_PLAIN,
        [DECLARED_OFF_CPU] = METRIC_WAITING,
        [DECLARED_MEMORY] = METRIC_MEMORY,
    };
    struct input input = {sources};
    for (uint32_t i = 0; i < metrics->count; i++) {
        const struct metric_declaration *declared = &metrics->items[i];
        const struct metric metric = {
            .name = profile_string(profile, declared->name),
            .unit = profile_string(profile, declared->unit),
            .role = roles[declared->role],
            .period = declared->period,
            .count_is_known = true,
        };
        input.metric_ids[i] = profile_metric(profile, &metric);
        if (declared->role == DECLARED_OFF_CPU)
            sources->drain_interval = MIN(sources->drain_interval, OFF_CPU_DRAIN_INTERVAL);
    }
    return input;
}

/* With off-CPU time a profile shows wall time, whose other part is the first clock. */
static void choose_default_weight(struct profile *profile)
{
    profile->default_weight = WEIGH_BY_COUNT;
    array_for_each (metric, &profile->metrics)
        if (metric_traits(metric)->is_off_cpu)
            profile->default_weight = WEIGH_BY_WALL_MICROSECONDS;
    bool needs_clock = profile->default_weight == WEIGH_BY_WALL_MICROSECONDS;
    array_for_each (metric, &profile->metrics) {
        if (metric_traits(metric)->is_event &&
            (!needs_clock || metric_nanoseconds_per_unit(profile, metric))) {
            profile->default_metric = (metric_id)(metric - profile->metrics.items);
            return;
        }
    }
}

struct sources *sources_create(struct sampler *sampler, struct profile *profile)
{
    struct sources *sources = xmalloc(sizeof *sources);
    *sources = (struct sources){sampler, .drain_interval = SECOND};
    sources->sampler_input = add_metrics(sources, &sampler->metrics, profile);
    choose_default_weight(profile);
    return sources;
}

void sources_destroy(struct sources *sources)
{
    if (sources)
        free(sources->others.items);
    free(sources);
}

void sources_add(struct sources *sources, struct sample_source *source, struct profile *profile)
{
    struct input input = add_metrics(sources, &source->metrics, profile);
    input.source = source;
    array_push(&sources->others, input);
}

static void pass_on(void *context, const struct event *event)
{
    const struct input *input = context;
    const struct event_sink *sink = input->sources->sink;
    struct event copy = *event;
    struct sample_value values[MOST_DECLARED_METRICS];
    if (event_has_sample(event)) {
        copy.sample.metric = input->metric_ids[event->sample.metric];
        copy.sample.extra_values = values;
        for (size_t i = 0; i < event->sample.extra_value_count; i++) {
            values[i] = event->sample.extra_values[i];
            values[i].metric = input->metric_ids[values[i].metric];
        }
    }
    sink->deliver(sink->context, &copy);
}

static void drain_others(struct sources *sources, uint64_t time)
{
    array_for_each (input, &sources->others)
        input->source->drain(input->source, time, &(struct event_sink){pass_on, input});
}

static void merge(void *context, const struct event *event)
{
    struct sources *sources = context;
    drain_others(sources, event->time);
    pass_on(&sources->sampler_input, event);
}

void sources_poll(struct sources *sources, int wake_fd, uint64_t deadline,
                  const struct event_sink *sink)
{
    struct sampler *sampler = sources->sampler;
    uint64_t start = clock_now();
    sources->sink = sink;
    array_for_each (input, &sources->others)
        deadline = MIN(deadline, start + input->source->drain_interval);
    sampler->operations->poll(sampler, wake_fd, MIN(deadline, start + sources->drain_interval),
                              &(struct event_sink){merge, sources});
    /* Mappings of a later time may still be on their way. */
    drain_others(sources, start);
}

struct sampler_usage sources_stop(struct sources *sources, const struct event_sink *sink)
{
    struct sampler *sampler = sources->sampler;
    sources->sink = sink;
    struct sampler_usage usage =
        sampler->operations->stop(sampler, &(struct event_sink){merge, sources});
    drain_others(sources, clock_now());
    return usage;
}
