#include "perf_data/header.h"

enum feature {
    FEATURE_BUILD_ID = 2,
    FEATURE_RELEASE = 4,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_MODEL = 8,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_DIRECTORY = 24,
};

enum {
    WORD = sizeof(uint64_t),
    MOST_EVENTS = 4096,
    MOST_IDS = 1 << 22,
    MISC_BUILD_ID_SIZE = 1 << 15,
};

void perf_header_deinit(struct perf_header *header)
{
    array_for_each (event, &header->events) {
        free((*event)->name);
        free(*event);
    }
    free(header->events.items);
    id_map_deinit(&header->events_by_id);
    string_table_deinit(&header->paths);
    free(header->build_ids.items);
    free(header->release);
    free(header->architecture);
    free(header->cpu_model);
}

struct error *perf_header_add_event(struct perf_header *header, struct cursor attributes,
                                    struct cursor ids)
{
    if (header->events.count == MOST_EVENTS ||
        header->events_by_id.count + cursor_remaining(&ids) / WORD > MOST_IDS)
        return error_new("it has more than %d events or %d event ids; record fewer", MOST_EVENTS,
                         MOST_IDS);
    size_t size = MIN(cursor_remaining(&attributes), sizeof(struct perf_event_attr));
    if (size < PERF_ATTR_SIZE_VER0)
        return error_new("the description of an event is damaged; record again");
    struct perf_file_event *event = xcalloc(1, sizeof *event);
    memcpy(&event->attributes, cursor_bytes(&attributes, size), size);
    event->metric = TABLE_ABSENT;
    array_push(&header->events, event);
    while (cursor_remaining(&ids) >= WORD)
        id_map_put(&header->events_by_id, cursor_u64(&ids), event);
    return NULL;
}

/* Text in a field that is padded with zeroes. */
static void set_text(char **text, struct cursor field)
{
    size_t size = cursor_remaining(&field);
    const char *bytes = cursor_bytes(&field, size);
    if (!size || !*bytes)
        return;
    free(*text);
    *text = xstrndup(bytes, size);
}

static struct cursor read_string(struct cursor *cursor)
{
    return cursor_slice(cursor, cursor_u32(cursor));
}

void perf_header_name_event(struct perf_header *header, uint64_t id, struct cursor name)
{
    struct perf_file_event *event = id_map_get(&header->events_by_id, id);
    if (event)
        set_text(&event->name, name);
}

void perf_header_add_event_type(struct perf_header *header, struct cursor type)
{
    uint64_t config = cursor_u64(&type);
    /* The configuration alone is ambiguous between hardware and software events. */
    array_for_each (event, &header->events)
        if ((*event)->attributes.type == PERF_TYPE_TRACEPOINT &&
            (*event)->attributes.config == config && !(*event)->name)
            set_text(&(*event)->name, type);
}

static void read_event_names(struct perf_header *header, struct cursor cursor)
{
    uint32_t count = cursor_u32(&cursor);
    uint32_t attributes_size = cursor_u32(&cursor);
    for (size_t i = 0; i < count && i < header->events.count; i++) {
        cursor_bytes(&cursor, attributes_size);
        uint32_t id_count = cursor_u32(&cursor);
        set_text(&header->events.items[i]->name, read_string(&cursor));
        cursor_array(&cursor, id_count, WORD);
    }
}

void perf_header_add_build_id(struct perf_header *header, struct cursor record)
{
    cursor_u32(&record);
    uint16_t misc = cursor_u16(&record);
    cursor_bytes(&record, sizeof(uint16_t) + sizeof(int32_t)); /* size and pid */
    const void *bytes = cursor_bytes(&record, PERF_BUILD_ID_SIZE);
    uint8_t size = (uint8_t)cursor_u32(&record);
    const char *path = cursor_text(&record);
    if (record.failed)
        return;
    struct perf_build_id id = {.size = PERF_BUILD_ID_SIZE};
    memcpy(id.bytes, bytes, sizeof id.bytes);
    if (misc & MISC_BUILD_ID_SIZE)
        id.size = MIN(size, PERF_BUILD_ID_SIZE);
    if (!header->paths.count)
        string_table_init(&header->paths);
    string_id index = string_table_intern(&header->paths, path, strlen(path));
    while (header->build_ids.count <= index)
        array_push(&header->build_ids, {{0}});
    header->build_ids.items[index] = id;
}

const struct perf_build_id *perf_header_build_id(struct perf_header *header, const char *path)
{
    if (!header->paths.count)
        return NULL;
    string_id index = string_table_intern(&header->paths, path, strlen(path));
    return index && index < header->build_ids.count && header->build_ids.items[index].size
               ? &header->build_ids.items[index]
               : NULL;
}

static void read_build_ids(struct perf_header *header, struct cursor cursor)
{
    while (cursor_remaining(&cursor)) {
        struct cursor ahead = cursor;
        cursor_bytes(&ahead, offsetof(struct perf_event_header, size));
        uint16_t size = cursor_u16(&ahead);
        perf_header_add_build_id(
            header, cursor_slice(&cursor, MAX(size, sizeof(struct perf_event_header))));
    }
}

bool perf_header_wants_feature(uint64_t feature)
{
    return feature <= FEATURE_EVENT_NAMES || feature == FEATURE_DIRECTORY;
}

void perf_header_add_feature(struct perf_header *header, uint64_t feature, struct cursor contents)
{
    if (feature == FEATURE_BUILD_ID)
        read_build_ids(header, contents);
    else if (feature == FEATURE_RELEASE)
        set_text(&header->release, read_string(&contents));
    else if (feature == FEATURE_ARCHITECTURE)
        set_text(&header->architecture, read_string(&contents));
    else if (feature == FEATURE_CPU_MODEL)
        set_text(&header->cpu_model, read_string(&contents));
    else if (feature == FEATURE_EVENT_NAMES)
        read_event_names(header, contents);
    else if (feature == FEATURE_DIRECTORY)
        header->is_directory = true;
}

/* perf keeps the id at one place in the records of all of a file's events. 0 where there is none.
 */
static uint64_t record_id(const struct perf_event_attr *attributes,
                          const struct perf_event_header *record)
{
    uint64_t type = attributes->sample_type;
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) ||
        (!is_sample && !attributes->sample_id_all))
        return 0;
    uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    size_t passed = type & PERF_SAMPLE_IDENTIFIER
                        ? 0
                        : (size_t)__builtin_popcountll(type & (is_sample ? before : after));
    struct cursor cursor = cursor_over(record, record->size);
    cursor_seek(&cursor,
                is_sample ? sizeof *record + passed * WORD : record->size - (passed + 1) * WORD);
    return cursor_u64(&cursor);
}

struct perf_file_event *perf_header_event_of(const struct perf_header *header,
                                             const struct perf_event_header *record)
{
    if (!header->events.count)
        return NULL;
    struct perf_file_event *first = header->events.items[0];
    uint64_t id = header->events.count > 1 ? record_id(&first->attributes, record) : 0;
    struct perf_file_event *event = id ? id_map_get(&header->events_by_id, id) : first;
    return event || record->type == PERF_RECORD_SAMPLE ? event : first;
}
