#include "perf/record.h"

#include <sys/param.h>

/* Older kernel headers lack these. */
enum {
    BRANCH_HARDWARE_INDEX = 1 << 17,
    BRANCH_COUNTERS = 1 << 19,
    MISC_MMAP_BUILD_ID = 1 << 14,
    MISC_FORK_EXEC = 1 << 13,
    RECORD_CALLCHAIN_DEFERRED = 22,
};

enum { WORD = sizeof(uint64_t), BUILD_ID_FIELD_SIZE = 20 };

static size_t count_bits(uint64_t bits)
{
    return (size_t)__builtin_popcountll(bits);
}

static uint64_t optional_word(struct cursor *cursor, uint64_t present)
{
    return present ? cursor_u64(cursor) : 0;
}

static void read_task(struct cursor *cursor, struct event *event)
{
    event->pid = cursor_u32(cursor);
    event->tid = cursor_u32(cursor);
}

static size_t time_words(uint64_t format)
{
    return count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static size_t counter_size(uint64_t format)
{
    return WORD * (1 + count_bits(format & (PERF_FORMAT_ID | FORMAT_LOST)));
}

static struct cursor read_counters(struct cursor *cursor, uint64_t format)
{
    struct cursor start = *cursor;
    uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(cursor) : 1;
    cursor_array(cursor, time_words(format), WORD);
    cursor_array(cursor, count, counter_size(format));
    return cursor_slice(&start, cursor->offset - start.offset);
}

bool perf_record_counter(const struct perf_event_attr *attributes, const struct perf_record *record,
                         size_t index, struct perf_counter *counter)
{
    /* A group has its times before the counters; a single counter has them after its value. */
    uint64_t format = attributes->read_format;
    bool is_group = format & PERF_FORMAT_GROUP;
    struct cursor cursor = record->counters;
    cursor_array(&cursor, is_group ? 1 + time_words(format) : 0, WORD);
    cursor_array(&cursor, index, counter_size(format));
    counter->value = cursor_u64(&cursor);
    cursor_array(&cursor, is_group ? 0 : time_words(format), WORD);
    counter->id = cursor_u64(&cursor);
    return !cursor.failed;
}

static void read_branches(struct cursor *cursor, uint64_t branch_type, struct perf_record *record)
{
    uint64_t count = cursor_u64(cursor);
    optional_word(cursor, branch_type & BRANCH_HARDWARE_INDEX);
    record->branches = cursor_array(cursor, count, sizeof *record->branches);
    record->branch_count = count;
    cursor_array(cursor, branch_type & BRANCH_COUNTERS ? count : 0, WORD);
}

static void read_chain(struct cursor *cursor, struct sample *sample)
{
    sample->chain_length = cursor_u64(cursor);
    sample->chain = cursor_array(cursor, sample->chain_length, WORD);
}

static void read_user_state(struct cursor *cursor, const struct perf_event_attr *attributes,
                            struct sample *sample)
{
    uint64_t abi = optional_word(cursor, attributes->sample_type & PERF_SAMPLE_REGS_USER);
    if (abi) {
        sample->register_abi = abi == PERF_SAMPLE_REGS_ABI_32 ? REGISTERS_32 : REGISTERS_64;
        sample->register_mask = attributes->sample_regs_user;
        sample->registers = cursor_array(cursor, count_bits(sample->register_mask), WORD);
    }
    uint64_t room = optional_word(cursor, attributes->sample_type & PERF_SAMPLE_STACK_USER);
    if (room) {
        sample->stack = cursor_bytes(cursor, room);
        uint64_t filled = cursor_u64(cursor);
        sample->stack_size = MIN(filled, room);
    }
}

static void read_sample(struct cursor *cursor, const struct perf_event_attr *attributes,
                        struct perf_record *record)
{
    uint64_t type = attributes->sample_type;
    struct sample *sample = &record->event.sample;
    sample->count = 1;
    record->id = optional_word(cursor, type & PERF_SAMPLE_IDENTIFIER);
    sample->address = optional_word(cursor, type & PERF_SAMPLE_IP);
    if (type & PERF_SAMPLE_TID)
        read_task(cursor, &record->event);
    record->event.time = optional_word(cursor, type & PERF_SAMPLE_TIME);
    optional_word(cursor, type & PERF_SAMPLE_ADDR);
    if (type & PERF_SAMPLE_ID)
        record->id = cursor_u64(cursor);
    cursor_array(cursor, count_bits(type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)), WORD);
    sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(cursor) : attributes->sample_period;
    if (type & PERF_SAMPLE_READ)
        record->counters = read_counters(cursor, attributes->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN)
        read_chain(cursor, sample);
    if (type & PERF_SAMPLE_RAW) {
        /* The kernel pads it so that what follows is aligned. */
        uint64_t size = cursor_u32(cursor);
        record->raw =
            cursor_slice(cursor, roundup(size + sizeof(uint32_t), WORD) - sizeof(uint32_t));
    }
    if (type & PERF_SAMPLE_BRANCH_STACK)
        read_branches(cursor, attributes->branch_sample_type, record);
    read_user_state(cursor, attributes, sample);
}

/* Other records end with the task, time and id that a sample would have. */
static void read_trailer(struct cursor cursor, uint64_t type, struct perf_record *record)
{
    size_t size = WORD * count_bits(type & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                                            PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                                            PERF_SAMPLE_IDENTIFIER));
    cursor_bytes(&cursor, cursor_remaining(&cursor) - size);
    if (type & PERF_SAMPLE_TID)
        read_task(&cursor, &record->event);
    record->event.time = optional_word(&cursor, type & PERF_SAMPLE_TIME);
    record->id = optional_word(&cursor, type & PERF_SAMPLE_ID);
    cursor_array(&cursor, count_bits(type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)), WORD);
    if (type & PERF_SAMPLE_IDENTIFIER)
        record->id = cursor_u64(&cursor);
}

static void read_file_identity(struct cursor *cursor, uint16_t misc, struct map_event *map)
{
    if (misc & MISC_MMAP_BUILD_ID) {
        uint8_t size = (uint8_t)cursor_u32(cursor);
        map->build_id_size = MIN(size, BUILD_ID_FIELD_SIZE);
        map->build_id = cursor_bytes(cursor, BUILD_ID_FIELD_SIZE);
    } else {
        map->device_major = cursor_u32(cursor);
        map->device_minor = cursor_u32(cursor);
        map->inode = cursor_u64(cursor);
        map->inode_generation = cursor_u64(cursor);
    }
    cursor_u64(cursor); /* protection and flags */
}

static bool in_kernel(const struct perf_event_header *header)
{
    unsigned mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    return mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL;
}

static void read_map(struct cursor *cursor, const struct perf_event_header *header,
                     struct event *event)
{
    read_task(cursor, event);
    event->map.start = cursor_u64(cursor);
    event->map.size = cursor_u64(cursor);
    event->map.file_offset = cursor_u64(cursor);
    if (header->type == PERF_RECORD_MMAP2)
        read_file_identity(cursor, header->misc, &event->map);
    event->map.path = cursor_text(cursor);
    event->map.in_kernel = in_kernel(header);
}

static void read_family(struct cursor *cursor, uint16_t misc, struct event *event)
{
    event->pid = cursor_u32(cursor);
    event->parent.pid = cursor_u32(cursor);
    event->tid = cursor_u32(cursor);
    event->parent.tid = cursor_u32(cursor);
    event->parent.synthetic = misc & MISC_FORK_EXEC;
}

enum perf_decoding perf_record_decode(const struct perf_event_attr *attributes,
                                      const struct perf_event_header *header,
                                      struct perf_record *record)
{
    struct cursor cursor = cursor_over(header, header->size);
    cursor_bytes(&cursor, sizeof *header);
    memset(record, 0, sizeof *record);
    struct event *event = &record->event;
    if (header->type != PERF_RECORD_SAMPLE && attributes->sample_id_all)
        read_trailer(cursor, attributes->sample_type, record);

    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        event->kind = EVENT_SAMPLE;
        event->sample.in_kernel = in_kernel(header);
        read_sample(&cursor, attributes, record);
        break;
    case RECORD_CALLCHAIN_DEFERRED:
        event->kind = EVENT_SAMPLE;
        event->sample.period = cursor_u64(&cursor);
        read_chain(&cursor, &event->sample);
        return cursor.failed ? PERF_MALFORMED : PERF_DEFERRED_CHAIN;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        if (header->misc & PERF_RECORD_MISC_MMAP_DATA)
            return PERF_IGNORED;
        event->kind = EVENT_MAP;
        read_map(&cursor, header, event);
        break;
    case PERF_RECORD_COMM:
        event->kind = header->misc & PERF_RECORD_MISC_COMM_EXEC ? EVENT_EXEC : EVENT_NAME;
        read_task(&cursor, event);
        event->name = cursor_text(&cursor);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        event->kind = header->type == PERF_RECORD_FORK ? EVENT_FORK : EVENT_EXIT;
        read_family(&cursor, header->misc, event);
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        event->kind = EVENT_LOST_SAMPLES;
        optional_word(&cursor, header->type == PERF_RECORD_LOST);
        event->lost = cursor_u64(&cursor);
        break;
    case PERF_RECORD_THROTTLE:
        event->kind = EVENT_THROTTLE;
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        if (header->misc & PERF_RECORD_MISC_SWITCH_OUT)
            return PERF_IGNORED;
        event->kind = EVENT_RESUME;
        break;
    default:
        return PERF_IGNORED;
    }
    return cursor.failed ? PERF_MALFORMED : PERF_DECODED;
}
