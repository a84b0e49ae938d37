#include "perf_data/events.h"

#include <inttypes.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "format/perf_event_name.h"
#include "image/locate.h"
#include "perf/catalogue.h"
#include "perf/record.h"
#include "profile/weighing.h"
#include "replay/replay.h"
#include "sample/host.h"

#define KERNEL_PATH "[kernel.kallsyms]"
/* perf stamps the waits that it adds up and writes at the end with times from here on. */
#define OFF_CPU_SUMMARY_TIME (UINT64_MAX << 32)

static bool is_dummy(const struct perf_event_attr *attributes)
{
    return attributes->type == PERF_TYPE_SOFTWARE && attributes->config == PERF_COUNT_SW_DUMMY;
}

static bool is_off_cpu(const struct perf_file_event *event)
{
    return event->attributes.type == PERF_TYPE_SOFTWARE &&
           event->attributes.config == PERF_COUNT_SW_BPF_OUTPUT && event->name &&
           text_starts_with(event->name, "offcpu-time");
}

static metric_id metric_of(struct perf_file_events *self, struct perf_file_event *event)
{
    struct profile *profile = self->profile;
    if (event->metric != TABLE_ABSENT)
        return event->metric;
    const struct perf_event_attr *attributes = &event->attributes;
    const char *known = event->name ?: perf_catalogue_name(attributes->type, attributes->config);
    AUTO_FREE char *name = known ? perf_event_on_all_cores(span_of(known), self->options->event)
                                 : xasprintf("event-%" PRIu32 "-0x%" PRIx64, attributes->type,
                                             (uint64_t)attributes->config);
    bool is_clock =
        is_off_cpu(event) || perf_catalogue_is_clock(attributes->type, attributes->config);
    const struct metric metric = {
        .name = profile_string(profile, name),
        .unit = profile_string(profile, is_clock ? "nanoseconds" : "count"),
        .period = attributes->freq ? 0 : attributes->sample_period,
        .count_is_known = true,
    };
    event->metric = profile_metric(profile, &metric);
    id_map_put(&self->events_by_metric, event->metric, event);
    return event->metric;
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
    struct event replayed = *event;
    if (event->kind == EVENT_SAMPLE) {
        struct sample *sample = &replayed.sample;
        const struct perf_file_event *source = id_map_get(&self->events_by_metric, sample->metric);
        sample->full_chain_length = chain_full_length(&source->attributes, sample);
        perf_evidence_add_sample(&self->evidence, &source->attributes, sample);
    }
    replay_deliver(self->replay, &replayed);
    if (!self->options->keep_timeline)
        self->profile->timeline.count = 0;
}

void perf_file_events_init(struct perf_file_events *events, struct perf_header *header,
                           const struct read_options *options, struct profile *profile)
{
    *events = (struct perf_file_events){header, options, profile,
                                        .order.sink = {deferred_chains_deliver, &events->deferred},
                                        .deferred.sink = {replay_event, events}};
}

void perf_file_events_deinit(struct perf_file_events *events)
{
    replay_finish(TAKE(events->replay));
    event_order_deinit(&events->order);
    deferred_chains_deinit(&events->deferred);
    table_deinit(&events->counters);
    id_map_deinit(&events->events_by_metric);
    free(events->chain.items);
    perf_evidence_deinit(&events->evidence);
    buffer_deinit(&events->vdso_build_id);
}

static void add_sample(struct perf_file_events *self, struct perf_file_event *source,
                       struct event *event)
{
    /* In the file's order, not in that of their first samples. */
    if (!self->profile->metrics.count)
        array_for_each (known, &self->header->events)
            if (!is_dummy(&(*known)->attributes))
                metric_of(self, *known);
    event->sample.metric = metric_of(self, source);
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

/* With `--buildid-mmap`, `-B`, `-z` or a pipe the file has no build ID for the vDSO. A kernel gives
 * all 64-bit processes the same one, so ours will do if the recording is from the same kernel. */
static void identify_vdso(struct perf_file_events *self, struct map_event *map)
{
    const struct perf_header *header = self->header;
    struct utsname host;
    if (map->start <= UINT32_MAX || machine_of(header->architecture) != HOST_MACHINE ||
        !header->release || uname(&host) || strcmp(host.release, header->release) != 0)
        return;
    if (!self->vdso_build_id.size)
        locate_own_vdso_build_id(&self->vdso_build_id);
    map->build_id = (const uint8_t *)self->vdso_build_id.data;
    map->build_id_size = self->vdso_build_id.size;
}

/* The sums of `--off-cpu` come last in the file, and need the mappings of tasks that have ended. */
static bool needs_exited_tasks(const struct perf_header *header)
{
    array_for_each (event, &header->events)
        if (is_off_cpu(*event))
            return true;
    return false;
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
    if (!map->build_id_size && !strcmp(map->path, IMAGE_PATH_VDSO))
        identify_vdso(self, map);
    perf_evidence_add_mapping(&self->evidence, self->profile, map);
    event_order_add(&self->order, event);
}

bool perf_file_events_add(struct perf_file_events *events, const struct perf_event_header *record)
{
    struct perf_file_event *source = perf_header_event_of(events->header, record);
    struct perf_record decoded;
    enum perf_decoding decoding =
        source ? perf_record_decode(&source->attributes, record, &decoded) : PERF_MALFORMED;
    if (decoding == PERF_DEFERRED_CHAIN) {
        decoded.event.time = decoded.event.time ?: events->order.latest;
        event_order_add(&events->order, &decoded.event);
        return true;
    }
    if (decoding != PERF_DECODED)
        return decoding == PERF_IGNORED;
    const struct perf_event_attr *attributes = &source->attributes;
    struct event *event = &decoded.event;
    /* A record without a time stays where the file has it. */
    if (!event->time || event->time == UINT64_MAX)
        event->time = attributes->sample_id_all ? 0 : events->order.latest;
    else if (event->time >= OFF_CPU_SUMMARY_TIME)
        event->time = events->order.latest;
    if (event->kind == EVENT_EXIT && needs_exited_tasks(events->header))
        return true;
    if (is_off_cpu(source) && decoded.raw.size &&
        !chain_from_off_cpu_data(&decoded, &events->chain))
        return false;
    chain_from_branches(attributes, &decoded, &events->chain);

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
    /* These are known, even where they are 0. */
    profile_set_fact(profile, FACT_TRUNCATED, profile->facts[FACT_TRUNCATED].value);
    profile_set_fact(profile, FACT_JOINED, profile->facts[FACT_JOINED].value);
    event_order_flush(&events->order);
    deferred_chains_flush(&events->deferred);
    replay_finish(TAKE(events->replay));
    if (!events->options->keep_timeline)
        profile->timeline.count = 0;

    profile_choose_default_event(profile);
    perf_evidence_explain(&events->evidence, profile);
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
