#include "perf_data/events.h"

#include <inttypes.h>

#include "base/text.h"
#include "perf/catalogue.h"
#include "perf/record.h"
#include "profile/weighing.h"
#include "replay/replay.h"
#include "sample/host.h"

#define KERNEL_PATH "[kernel.kallsyms]"

static bool is_dummy(const struct perf_event_attr *attributes)
{
    return attributes->type == PERF_TYPE_SOFTWARE && attributes->config == PERF_COUNT_SW_DUMMY;
}

static metric_id metric_of(struct profile *profile, struct perf_file_event *event)
{
    if (event->metric != TABLE_ABSENT)
        return event->metric;
    const struct perf_event_attr *attributes = &event->attributes;
    const char *known = event->name ?: perf_catalogue_name(attributes->type, attributes->config);
    AUTO_FREE char *name = known ? xstrdup(known)
                                 : xasprintf("event-%" PRIu32 "-0x%" PRIx64, attributes->type,
                                             (uint64_t)attributes->config);
    bool is_clock = perf_catalogue_is_clock(attributes->type, attributes->config);
    const struct metric metric = {
        .name = profile_string(profile, name),
        .unit = profile_string(profile, is_clock ? "nanoseconds" : "count"),
        .period = attributes->freq ? 0 : attributes->sample_period,
        .count_is_known = true,
    };
    return event->metric = profile_metric(profile, &metric);
}

static uint16_t machine_of(const char *architecture)
{
    if (!architecture)
        return HOST_MACHINE;
    if (!strcmp(architecture, "x86_64"))
        return EM_X86_64;
    return !strcmp(architecture, "aarch64") || !strcmp(architecture, "arm64") ? EM_AARCH64
                                                                              : EM_NONE;
}

static void start_replay(struct perf_file_events *self)
{
    const struct perf_header *header = self->header;
    const struct replay_options options = {
        .stacks = {.call_graph = CALL_GRAPH_DWARF, /* falls back on what each sample has */
                   .machine = machine_of(header->architecture),
                   .joiner = true,
                   .joiner_min_matching_nodes = 1},
        .symbol_directory = self->options->symbol_directory,
        .foreign_kernel = !replay_kernel_is_running(header->release, self->kernel_text),
    };
    self->replay = replay_create(&options, self->profile);
    replay_deliver(self->replay, &(struct event){.kind = EVENT_NAME, .name = "swapper"});
}

static void replay_event(void *context, const struct event *event)
{
    struct perf_file_events *self = context;
    if (!self->replay)
        start_replay(self);
    replay_deliver(self->replay, event);
    if (!self->options->keep_timeline)
        self->profile->timeline.count = 0;
}

void perf_file_events_init(struct perf_file_events *events, struct perf_header *header,
                           const struct read_options *options, struct profile *profile)
{
    *events =
        (struct perf_file_events){header, options, profile, .order.sink = {replay_event, events}};
}

void perf_file_events_deinit(struct perf_file_events *events)
{
    replay_finish(TAKE(events->replay));
    event_order_deinit(&events->order);
    table_deinit(&events->counters);
}

static void add_sample(struct perf_file_events *self, struct perf_file_event *source,
                       struct event *event)
{
    /* In the file's order, not in that of their first samples. */
    if (!self->profile->metrics.count)
        array_for_each (known, &self->header->events)
            if (!is_dummy(&(*known)->attributes))
                metric_of(self->profile, *known);
    event->sample.metric = metric_of(self->profile, source);
    self->first_time = MIN(self->first_time ?: event->time, event->time);
    self->last_time = MAX(self->last_time, event->time);
    event_order_add(&self->order, event);
}

/* With ":S" one sample reads a whole group, and each counter weighs what it gained since the last.
 */
static void add_group_sample(struct perf_file_events *self,
                             const struct perf_event_attr *attributes, struct perf_record *record)
{
    struct perf_counter counter;
    for (size_t i = 0; perf_record_counter(attributes, record, i, &counter); i++) {
        struct perf_file_event *source = id_map_get(&self->header->events_by_id, counter.id);
        const struct counter_reading key = {counter.id,
                                            attributes->inherit ? record->event.tid : 0};
        uint32_t index =
            table_intern(&self->counters, &key, offsetof(struct counter_reading, value));
        struct counter_reading *last = &self->counters.items[index];
        record->event.sample.period = counter.value - last->value;
        if (source && counter.value > last->value)
            add_sample(self, source, &record->event);
        last->value = counter.value;
    }
}

static void add_mapping(struct perf_file_events *self, struct event *event)
{
    struct map_event *map = &event->map;
    if (map->in_kernel) {
        /* perf appends the name of a symbol to the path, and gives its address as the offset. */
        if (text_starts_with(map->path, KERNEL_PATH))
            self->kernel_text = map->file_offset;
        return;
    }
    const struct perf_build_id *id = perf_header_build_id(self->header, map->path);
    if (id && !map->build_id_size) {
        map->build_id = id->bytes;
        map->build_id_size = id->size;
    }
    event_order_add(&self->order, event);
}

bool perf_file_events_add(struct perf_file_events *events, const struct perf_event_header *record)
{
    struct perf_file_event *source = perf_header_event_of(events->header, record);
    struct perf_record decoded;
    enum perf_decoding decoding =
        source ? perf_record_decode(&source->attributes, record, &decoded) : PERF_MALFORMED;
    if (decoding != PERF_DECODED)
        return decoding == PERF_IGNORED;
    const struct perf_event_attr *attributes = &source->attributes;
    struct event *event = &decoded.event;
    /* A record without a time stays where the file has it. */
    if (!event->time || event->time == UINT64_MAX)
        event->time = attributes->sample_id_all ? 0 : events->order.latest;

    if (event->kind == EVENT_LOST_SAMPLES)
        *(record->type == PERF_RECORD_LOST ? &events->lost_in_rings : &events->lost_by_events) +=
            event->lost;
    if (event->kind == EVENT_MAP)
        add_mapping(events, event);
    else if (event->kind != EVENT_SAMPLE)
        event_order_add(&events->order, event);
    else if (decoded.counters.size && attributes->read_format & PERF_FORMAT_ID)
        add_group_sample(events, attributes, &decoded);
    else
        add_sample(events, source, event);
    return true;
}

void perf_file_events_finish(struct perf_file_events *events)
{
    struct profile *profile = events->profile;
    const struct perf_header *header = events->header;
    profile_set_fact(profile, FACT_TRUNCATED, profile->facts[FACT_TRUNCATED].value);
    profile_set_fact(profile, FACT_JOINED, profile->facts[FACT_JOINED].value);
    event_order_flush(&events->order);
    replay_finish(TAKE(events->replay));
    if (!events->options->keep_timeline)
        profile->timeline.count = 0;

    profile_choose_default_event(profile);
    profile_set_text_fact(profile, FACT_SAMPLER, "perf");
    /* Since 6.1 perf ends the file with each event's count of what the rings reported already. */
    profile_set_fact(profile, FACT_LOST, MAX(events->lost_in_rings, events->lost_by_events));
    if (events->last_time)
        profile_set_fact(profile, FACT_WALL_TIME, events->last_time - events->first_time);
    if (header->architecture)
        profile_set_text_fact(profile, FACT_ARCHITECTURE, header->architecture);
    if (header->cpu_model)
        profile_set_text_fact(profile, FACT_CPU_MODEL, header->cpu_model);
    if (header->events.count && header->events.items[0]->attributes.freq)
        profile_set_fact(profile, FACT_FREQUENCY, header->events.items[0]->attributes.sample_freq);
}
