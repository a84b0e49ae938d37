#include "replay/raw_events.h"

#include <zstd.h>

#include "profile/weighing.h"
#include "replay/replay.h"
#include "sample/event_codec.h"
#include "sample/host.h"

enum {
    FRAME_SIZE = 1 << 20,
    LARGEST_FRAME = 64 << 20,
    LONGEST_BUILD_ID = 64,
};
#define MOST_DECOMPRESSED_BYTES (UINT64_C(16) << 30)

struct preamble {
    uint64_t start_time;
    uint64_t boot; /* kernel addresses mean nothing after the next one */
    uint16_t machine, call_graph;
    uint32_t joiner_min_matching_nodes; /* 0: no joiner */
};

struct raw_writer {
    struct preamble preamble;
    struct buffer frame;
    struct buffer *out;
    size_t room;
    bool has_waits;
    ZSTD_CCtx *compressor;
};

struct raw_writer *raw_writer_create(const struct stack_options *options, uint64_t start_time,
                                     size_t limit, struct buffer *out)
{
    struct raw_writer *writer = xmalloc(sizeof *writer);
    *writer = (struct raw_writer){
        .preamble = {start_time, host_boot_identity(), options->machine,
                     (uint16_t)options->call_graph,
                     options->joiner ? options->joiner_min_matching_nodes : 0},
        .out = out,
        .room = limit,
        .compressor = ZSTD_createCCtx(),
    };
    if (!writer->compressor)
        memory_exhausted();
    buffer_append(&writer->frame, &writer->preamble, sizeof writer->preamble);
    return writer;
}

/* Writes out the frame's first `size` bytes, and keeps the rest for the next. */
static void flush_up_to(struct raw_writer *writer, size_t size)
{
    struct buffer *frame = &writer->frame;
    if (size == sizeof writer->preamble)
        return;
    size_t bound = ZSTD_compressBound(size);
    size_t compressed = ZSTD_compressCCtx(writer->compressor, buffer_reserve(writer->out, bound),
                                          bound, frame->data, size, 1);
    if (ZSTD_isError(compressed))
        memory_exhausted();
    writer->out->size += compressed;
    writer->room -= compressed;
    memmove(frame->data + sizeof writer->preamble, frame->data + size, frame->size - size);
    frame->size -= size - sizeof writer->preamble;
}

void raw_writer_destroy(struct raw_writer *writer)
{
    if (!writer)
        return;
    flush_up_to(writer, writer->frame.size);
    ZSTD_freeCCtx(writer->compressor);
    buffer_deinit(&writer->frame);
    free(writer);
}

static size_t decode_hexadecimal(const char *text, uint8_t *bytes, size_t room)
{
    size_t size = MIN(strlen(text) / 2, room);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
    return size;
}

bool raw_writer_add(struct raw_writer *writer, const struct event *event, const struct image *image)
{
    writer->has_waits |= event->kind == EVENT_WAIT;
    struct event copy = *event;
    uint8_t build_id[LONGEST_BUILD_ID];
    if (image) {
        copy.map.build_id = build_id;
        copy.map.build_id_size = decode_hexadecimal(image->build_id, build_id, sizeof build_id);
    }
    struct buffer *frame = &writer->frame;
    size_t earlier = frame->size;
    event_encode(&copy, frame);
    if (frame->size > FRAME_SIZE || ZSTD_compressBound(frame->size) > writer->room)
        flush_up_to(writer, earlier);
    if (ZSTD_compressBound(frame->size) <= writer->room)
        return true;
    frame->size = sizeof writer->preamble;
    return false;
}

void raw_writer_advance(struct raw_writer *writer, uint64_t time)
{
    /* It wakes no thread, and so tells only the time. */
    if (writer->has_waits)
        raw_writer_add(writer, &(struct event){EVENT_RESUME, .time = time}, NULL);
    flush_up_to(writer, writer->frame.size);
}

struct raw_reader {
    struct profile *profile;
    const char *symbol_directory;
    struct replay *replay;
    uint64_t decompressed;
    bool damaged;
};

/* The id is past the last metric if the profile has no such one. */
static metric_id off_cpu_metric(const struct profile *profile)
{
    metric_id id = 0;
    while (id < profile->metrics.count && !metric_traits(&profile->metrics.items[id])->is_off_cpu)
        id++;
    return id;
}

static bool has_known_metrics(const struct profile *profile, const struct sample *sample)
{
    for (size_t i = 0; i < sample->extra_value_count; i++)
        if (sample->extra_values[i].metric >= profile->metrics.count)
            return false;
    return sample->metric < profile->metrics.count;
}

static void deliver(void *context, const struct event *stored)
{
    struct raw_reader *reader = context;
    struct event event = *stored;
    /* The waits of older files do not name their metric. */
    if (event.kind == EVENT_WAIT && !event.sample.metric)
        event.sample.metric = off_cpu_metric(reader->profile);
    if (event_has_sample(&event) && !has_known_metrics(reader->profile, &event.sample))
        reader->damaged = true;
    if (!reader->damaged)
        replay_deliver(reader->replay, &event);
}

static void start_replay(struct raw_reader *reader, const struct preamble *preamble)
{
    const struct replay_options options = {
        .stacks = {.call_graph = MIN(preamble->call_graph, CALL_GRAPH_NONE),
                   .machine = preamble->machine,
                   .joiner = preamble->joiner_min_matching_nodes,
                   .joiner_min_matching_nodes = preamble->joiner_min_matching_nodes},
        .symbol_directory = reader->symbol_directory,
        .foreign_kernel = preamble->boot != host_boot_identity(),
        .start_time = preamble->start_time,
    };
    reader->replay = replay_create(&options, reader->profile);
}

bool raw_frame_unpack(struct cursor *frames, struct buffer *bytes, struct cursor *events)
{
    const uint8_t *frame = frames->data + frames->offset;
    size_t compressed = ZSTD_findFrameCompressedSize(frame, cursor_remaining(frames));
    if (ZSTD_isError(compressed) || !cursor_bytes(frames, compressed))
        return false;
    uint64_t size = ZSTD_getFrameContentSize(frame, compressed);
    bytes->size = 0;
    if (size < sizeof(struct preamble) || size > LARGEST_FRAME ||
        ZSTD_decompress(buffer_reserve(bytes, size), size, frame, compressed) != size)
        return false;
    bytes->size = size;
    *events = cursor_over(bytes->data, size);
    cursor_seek(events, sizeof(struct preamble));
    return true;
}

static bool replay_frame(struct raw_reader *reader, struct cursor *frames)
{
    AUTO_BUFFER bytes = {0};
    struct cursor events;
    if (!raw_frame_unpack(frames, &bytes, &events))
        return false;
    reader->decompressed += bytes.size;
    if (reader->decompressed > MOST_DECOMPRESSED_BYTES)
        return false;
    if (!reader->replay)
        start_replay(reader, (const struct preamble *)bytes.data);
    return events_decode(&events, &(struct event_sink){deliver, reader}) && !reader->damaged;
}

/* The raw events are the recording's beginning, but their moments were added last. */
static void move_to_front(struct profile *profile, size_t first)
{
    struct moment *moments = profile->timeline.items;
    size_t count = profile->timeline.count;
    if (!first)
        return;
    AUTO_FREE struct moment *later = xreallocarray(NULL, first, sizeof *later);
    memcpy(later, moments, first * sizeof *later);
    memmove(moments, moments + first, (count - first) * sizeof *later);
    memcpy(moments + count - first, later, first * sizeof *later);
}

struct error *raw_events_unwind(struct profile *profile, const char *symbol_directory)
{
    AUTO_BUFFER raw = profile->raw_events;
    profile->raw_events = (struct buffer){0};
    struct raw_reader reader = {profile, symbol_directory};
    struct cursor frames = cursor_over(raw.data, raw.size);
    size_t live_moments = profile->timeline.count;
    bool has_timeline = live_moments || !profile->rows.count;
    /* The recorder has counted these already. */
    const enum fact_id losses[] = {FACT_LOST, FACT_LOST_WAITS, FACT_LOST_MAPPINGS, FACT_THROTTLED};
    struct fact facts[FACT_COUNT];
    memcpy(facts, profile->facts, sizeof facts);

    bool intact = true;
    size_t offset = 0;
    while (intact && (offset = frames.offset) < raw.size)
        intact = replay_frame(&reader, &frames);
    replay_finish(reader.replay);

    for (size_t i = 0; i < LENGTH_OF(losses); i++)
        profile->facts[losses[i]] = facts[losses[i]];
    if (raw.size && profile->default_weight == WEIGH_BY_COUNT)
        profile_choose_default_event(profile);
    if (!has_timeline)
        profile->timeline.count = 0;
    else if (raw.size)
        move_to_front(profile, live_moments);
    return intact ? NULL
                  : error_new("the raw samples are damaged, or larger than 16 GiB, at their byte "
                              "%zu; record again",
                              offset);
}
