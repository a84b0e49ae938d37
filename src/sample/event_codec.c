#include "sample/event_codec.h"

#include "sample/metrics.h"

enum { WORD = sizeof(uint64_t), MOST_INTERPRETED_FRAMES = 1 << 15 };
enum sample_flag { IN_KERNEL = 1 << 0, HAS_VALUES = 1 << 1, HAS_INTERPRETED_FRAMES = 1 << 2 };

typedef ARRAY(struct interpreted_frame) interpreted_frame_array;

static void put_word(struct buffer *out, uint64_t word)
{
    buffer_append(out, &word, sizeof word);
}

static void put_pair(struct buffer *out, uint32_t first, uint32_t second)
{
    put_word(out, (uint64_t)second << 32 | first);
}

static void put_bytes(struct buffer *out, const void *bytes, size_t size)
{
    put_word(out, size);
    buffer_append(out, bytes, size);
    buffer_append(out, &(uint64_t){0}, -size % WORD);
}

static const void *get_bytes(struct cursor *cursor, size_t *size)
{
    *size = cursor_u64(cursor);
    const void *bytes = cursor_bytes(cursor, *size);
    cursor_bytes(cursor, -*size % WORD);
    return bytes;
}

static void put_text(struct buffer *out, const char *text)
{
    put_bytes(out, text, strlen(text) + 1);
}

static const char *get_text(struct cursor *cursor)
{
    size_t size;
    const char *text = get_bytes(cursor, &size);
    cursor->failed |= !text || !size || text[size - 1];
    return text;
}

static size_t register_bytes(const struct sample *sample)
{
    return sample->register_abi ? WORD * (size_t)__builtin_popcountll(sample->register_mask) : 0;
}

static void put_interpreted_frames(struct buffer *out, const struct sample *sample)
{
    size_t count = MIN(sample->interpreted_frame_count, MOST_INTERPRETED_FRAMES);
    put_word(out, count);
    for (size_t i = 0; i < count; i++) {
        const struct interpreted_frame *frame = &sample->interpreted_frames[i];
        put_text(out, frame->name);
        put_text(out, frame->file);
        put_pair(out, frame->line, frame->start_line);
        put_word(out, frame->is_library);
        put_word(out, frame->stack_address);
    }
}

static void get_interpreted_frames(struct cursor *cursor, interpreted_frame_array *frames)
{
    uint64_t count = cursor_u64(cursor);
    cursor->failed |= count > MOST_INTERPRETED_FRAMES;
    while (frames->count < count && !cursor->failed) {
        struct interpreted_frame frame = {.name = get_text(cursor)};
        frame.file = get_text(cursor);
        frame.line = cursor_u32(cursor);
        frame.start_line = cursor_u32(cursor);
        frame.is_library = cursor_u64(cursor);
        frame.stack_address = cursor_u64(cursor);
        array_push(frames, frame);
    }
}

static void put_sample(struct buffer *out, const struct sample *sample)
{
    uint32_t flags = (sample->in_kernel ? IN_KERNEL : 0) |
                     (sample->extra_value_count ? HAS_VALUES : 0) |
                     (sample->interpreted_frame_count ? HAS_INTERPRETED_FRAMES : 0);
    put_pair(out, sample->metric, sample->count);
    put_pair(out, flags, sample->register_abi);
    put_word(out, sample->period);
    put_word(out, sample->address);
    put_word(out, sample->register_mask);
    buffer_append(out, sample->registers, register_bytes(sample));
    put_bytes(out, sample->chain, sample->chain_length * WORD);
    put_bytes(out, sample->stack, sample->stack_size);
    if (flags & HAS_VALUES)
        put_bytes(out, sample->extra_values,
                  sample->extra_value_count * sizeof(struct sample_value));
    if (flags & HAS_INTERPRETED_FRAMES)
        put_interpreted_frames(out, sample);
}

static void get_sample(struct cursor *cursor, struct sample *sample,
                       interpreted_frame_array *frames)
{
    sample->metric = cursor_u32(cursor);
    sample->count = cursor_u32(cursor);
    uint32_t flags = cursor_u32(cursor);
    sample->in_kernel = flags & IN_KERNEL;
    uint32_t abi = cursor_u32(cursor);
    cursor->failed |= abi > REGISTERS_64;
    sample->register_abi = abi;
    sample->period = cursor_u64(cursor);
    sample->address = cursor_u64(cursor);
    sample->register_mask = cursor_u64(cursor);
    sample->registers = cursor_bytes(cursor, register_bytes(sample));
    sample->chain = get_bytes(cursor, &sample->chain_length);
    sample->chain_length /= WORD;
    sample->stack = get_bytes(cursor, &sample->stack_size);
    if (flags & HAS_VALUES) {
        sample->extra_values = get_bytes(cursor, &sample->extra_value_count);
        sample->extra_value_count /= sizeof(struct sample_value);
        cursor->failed |= sample->extra_value_count > MOST_DECLARED_METRICS;
    }
    frames->count = 0;
    if (flags & HAS_INTERPRETED_FRAMES)
        get_interpreted_frames(cursor, frames);
    sample->interpreted_frames = frames->items;
    sample->interpreted_frame_count = frames->count;
}

static void put_map(struct buffer *out, const struct map_event *map)
{
    put_word(out, map->start);
    put_word(out, map->size);
    put_word(out, map->file_offset);
    put_pair(out, map->device_major, map->device_minor);
    put_word(out, map->inode);
    put_word(out, map->inode_generation);
    put_word(out, map->in_kernel);
    put_bytes(out, map->build_id, map->build_id_size);
    put_text(out, map->path);
}

static void get_map(struct cursor *cursor, struct map_event *map)
{
    map->start = cursor_u64(cursor);
    map->size = cursor_u64(cursor);
    map->file_offset = cursor_u64(cursor);
    map->device_major = cursor_u32(cursor);
    map->device_minor = cursor_u32(cursor);
    map->inode = cursor_u64(cursor);
    map->inode_generation = cursor_u64(cursor);
    map->in_kernel = cursor_u64(cursor);
    map->build_id = get_bytes(cursor, &map->build_id_size);
    map->path = get_text(cursor);
}

void event_encode(const struct event *event, struct buffer *out)
{
    put_word(out, event->kind);
    put_pair(out, event->pid, event->tid);
    put_word(out, event->time);
    switch (event->kind) {
    case EVENT_SAMPLE:
    case EVENT_WAIT:
        put_sample(out, &event->sample);
        break;
    case EVENT_MAP:
        put_map(out, &event->map);
        break;
    case EVENT_FORK:
        put_pair(out, event->parent.pid, event->parent.tid);
        put_word(out, event->parent.synthetic);
        break;
    case EVENT_EXEC:
    case EVENT_NAME:
    case EVENT_COMMAND_LINE:
    case EVENT_NOTE:
        put_text(out, event->name);
        break;
    case EVENT_LOST_SAMPLES:
    case EVENT_LOST_WAITS:
    case EVENT_LOST_MAPPINGS:
        put_word(out, event->lost);
        break;
    case EVENT_RESUME:
    case EVENT_EXIT:
    case EVENT_THROTTLE:
        break;
    }
}

static bool event_decode(struct cursor *cursor, struct event *event,
                         interpreted_frame_array *frames)
{
    uint64_t kind = cursor_u64(cursor);
    event->kind = (enum event_kind)kind;
    event->pid = cursor_u32(cursor);
    event->tid = cursor_u32(cursor);
    event->time = cursor_u64(cursor);
    switch (kind) {
    case EVENT_SAMPLE:
    case EVENT_WAIT:
        get_sample(cursor, &event->sample, frames);
        break;
    case EVENT_MAP:
        get_map(cursor, &event->map);
        break;
    case EVENT_FORK:
        event->parent.pid = cursor_u32(cursor);
        event->parent.tid = cursor_u32(cursor);
        event->parent.synthetic = cursor_u64(cursor);
        break;
    case EVENT_EXEC:
    case EVENT_NAME:
    case EVENT_COMMAND_LINE:
    case EVENT_NOTE:
        event->name = get_text(cursor);
        break;
    case EVENT_LOST_SAMPLES:
    case EVENT_LOST_WAITS:
    case EVENT_LOST_MAPPINGS:
        event->lost = cursor_u64(cursor);
        break;
    case EVENT_RESUME:
    case EVENT_EXIT:
    case EVENT_THROTTLE:
        break;
    default:
        return false;
    }
    return !cursor->failed;
}

bool events_decode(struct cursor *cursor, const struct event_sink *sink)
{
    AUTO_FREE interpreted_frame_array frames = {0};
    while (cursor_remaining(cursor)) {
        struct event event = {0};
        if (!event_decode(cursor, &event, &frames))
            return false;
        sink->deliver(sink->context, &event);
    }
    return !cursor->failed;
}
