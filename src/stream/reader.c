#include "stream/reader.h"

#include "stream/chunk.h"
#include "stream/function_starts.h"
#include "stream/section.h"

enum { MOST_METRICS = 1024, MOST_NOTES = 1024 };
enum { FREE_INLINED_CALLS = 1 << 23, INLINED_CALLS_PER_BYTE = 4 };

union record {
    struct module module;
    struct field_record field;
    struct symbol symbol;
    struct function_start_record function_start;
    struct function function;
    struct frame frame;
    struct location location;
    struct name_record name;
    struct stack stack;
    struct thread thread;
    struct labels labels;
    struct metric metric;
    struct settings_record settings;
    struct row row;
    struct sample_record sample;
    string_id note;
};

struct decoder {
    struct profile *profile;
    struct chunk_reader chunks;
    /* For each table, by id in the file: the id in the profile. They differ where the file repeats
     * a record. */
    ARRAY(uint32_t) ids[SECTION_KIND_COUNT];
    /* A row enters the profile with its first sample, so that a cut file has no empty ones. */
    ARRAY(struct row) rows;
    struct function_starts function_starts;
    bool has_weights, has_ended;
};

static void decoder_deinit(struct decoder *decoder)
{
    chunk_reader_deinit(&decoder->chunks);
    for (size_t table = 0; table < SECTION_KIND_COUNT; table++)
        free(decoder->ids[table].items);
    free(decoder->rows.items);
    function_starts_deinit(&decoder->function_starts);
}

static struct error *damage(const struct decoder *decoder, const char *fault)
{
    return chunk_reader_damage(&decoder->chunks, fault);
}

static struct error *set_metric(struct decoder *decoder, size_t position, struct metric metric)
{
    __auto_type metrics = &decoder->profile->metrics;
    if (position >= MOST_METRICS || metric.decimals > MOST_DECIMALS)
        return damage(decoder, "too many metrics or decimals");
    if (position == metrics->count) {
        array_push(metrics, {0});
        array_push(&decoder->ids[SECTION_METRICS], (metric_id)position);
    }
    metric.role = metric.role < METRIC_ROLE_COUNT ? metric.role : METRIC_PLAIN;
    metric.count = metrics->items[position].count;
    metric.total = metrics->items[position].total;
    metrics->items[position] = metric;
    return NULL;
}

static struct error *add_sample(struct decoder *decoder, enum section_kind kind,
                                const struct sample_record *sample)
{
    struct profile *profile = decoder->profile;
    struct row row = decoder->rows.items[sample->row];
    row.count = sample->count;
    row.total =
        sample->count * profile->metrics.items[row.metric].period + zigzag_decode(sample->excess);
    if (kind == SECTION_MOMENTS)
        profile_add_at(profile, &row, sample->time);
    else
        profile_add(profile, &row);
    decoder->has_weights |= kind == SECTION_WEIGHTS;
    if (decoder->has_weights && profile->timeline.count)
        return damage(decoder, "samples both with and without a time");
    return profile->overflowed ? damage(decoder, "a sum is too large") : NULL;
}

static struct error *set_symbol(struct decoder *decoder, location_id id, symbol_id symbol)
{
    struct location *location = &decoder->profile->locations.items[id];
    if (symbol && decoder->profile->symbols.items[symbol].module != location->module)
        return damage(decoder, "a location has a symbol of another module");
    location->symbol = symbol;
    return NULL;
}

/* Adds a record of a table that other records refer to, and returns its id. */
static uint32_t intern_record(struct decoder *decoder, enum section_kind table,
                              union record *record)
{
    struct profile *profile = decoder->profile;
    switch (table) {
    case SECTION_MODULES:
        if (record->module.kind > MODULE_MARKER)
            record->module.kind = MODULE_UNKNOWN;
        return profile_module(profile, &record->module);
    case SECTION_SYMBOLS:
        return profile_symbol(profile, &record->symbol);
    case SECTION_FUNCTIONS:
        return profile_function(profile, &record->function);
    case SECTION_FRAMES:
        return profile_frame(profile, &record->frame);
    case SECTION_LOCATIONS:
        return profile_location(profile, record->location.module, record->location.address,
                                record->location.stated_frame);
    case SECTION_STACKS:
        return profile_stack(profile, record->stack.caller, record->stack.location);
    case SECTION_THREADS:
        return profile_thread(profile, &record->thread);
    case SECTION_LABELS:
        return profile_labels(profile, &record->labels);
    default:
        array_push(&decoder->rows, record->row);
        return (row_id)decoder->rows.count - 1;
    }
}

static struct error *apply_record(struct decoder *decoder, enum section_kind kind, size_t position,
                                  union record *record)
{
    struct profile *profile = decoder->profile;
    switch (kind) {
    case SECTION_MODULE_FLAGS:
        profile->modules.items[record->field.id].flags = record->field.value;
        return NULL;
    case SECTION_NAMES:
        profile->locations.items[record->name.location].frame = record->name.frame;
        profile->locations.items[record->name.location].looked_up = record->name.looked_up;
        return NULL;
    case SECTION_COMPILERS:
        if (record->field.value <= COMPILER_GO)
            profile->modules.items[record->field.id].compiler = record->field.value;
        return NULL;
    case SECTION_LOCATION_SYMBOLS:
        return set_symbol(decoder, record->field.id, record->field.value);
    case SECTION_FUNCTION_STARTS:
        function_starts_read(&decoder->function_starts, profile, &record->function_start);
        return NULL;
    case SECTION_METRICS:
        return set_metric(decoder, position, record->metric);
    case SECTION_SETTINGS:
        profile->default_metric = record->settings.default_metric;
        profile->time_step = record->settings.time_step;
        if (record->settings.default_weight <= WEIGH_BY_WALL_MICROSECONDS)
            profile->default_weight = record->settings.default_weight;
        return NULL;
    case SECTION_WEIGHTS:
    case SECTION_MOMENTS:
        return add_sample(decoder, kind, &record->sample);
    case SECTION_NOTES:
        if (profile->notes.count < MOST_NOTES)
            array_push(&profile->notes, record->note);
        return NULL;
    default:
        array_push(&decoder->ids[kind], intern_record(decoder, kind, record));
        return NULL;
    }
}

static bool translate_id(const struct decoder *decoder, enum section_kind table, uint64_t *id)
{
    if (*id >= decoder->ids[table].count)
        return false;
    *id = decoder->ids[table].items[*id];
    return true;
}

static bool fits_field(uint64_t value, size_t width)
{
    return width == sizeof(bool) ? value <= 1 : width == sizeof value || value <= UINT32_MAX;
}

static struct error *read_records(struct decoder *decoder, enum section_kind kind,
                                  struct cursor body)
{
    const struct column_layout *layouts = section_layouts[kind].columns;
    uint64_t count = cursor_varint(&body);
    TRY(chunk_reader_charge(&decoder->chunks, count, RECORD_COST));
    struct column_reader columns[MOST_COLUMNS];
    size_t column_count = 0;
    while (layouts[column_count].width)
        columns[column_count++] = column_open(&body);

    for (size_t position = 0; position < count; position++) {
        union record record;
        memset(&record, 0, sizeof record);
        for (size_t i = 0; i < column_count; i++) {
            uint64_t value = column_next(&columns[i]);
            if (columns[i].numbers.failed || !fits_field(value, layouts[i].width))
                return damage(decoder, "a column is malformed");
            if (layouts[i].table && !translate_id(decoder, layouts[i].table, &value))
                return damage(decoder, "an id refers to no record");
            memcpy((char *)&record + layouts[i].offset, &value, layouts[i].width);
        }
        TRY(apply_record(decoder, kind, position, &record));
    }
    return NULL;
}

static struct error *read_strings(struct decoder *decoder, struct cursor body)
{
    uint64_t count = cursor_varint(&body);
    TRY(chunk_reader_charge(&decoder->chunks, count, RECORD_COST));
    struct column_reader lengths = column_open(&body);
    for (; count; count--) {
        uint64_t length = column_next(&lengths);
        const char *text = cursor_bytes(&body, length);
        if (!text || lengths.numbers.failed)
            return damage(decoder, "a string is malformed");
        array_push(&decoder->ids[SECTION_STRINGS],
                   string_table_intern(&decoder->profile->strings, text, length));
    }
    return NULL;
}

static struct error *read_facts(struct decoder *decoder, struct cursor body)
{
    while (cursor_remaining(&body)) {
        const char *key = cursor_text(&body);
        uint64_t value = cursor_varint(&body);
        if (body.failed)
            return damage(decoder, "a fact is malformed");
        enum fact_id id = 0;
        while (id < FACT_COUNT && strcmp(key, fact_definitions[id].key) != 0)
            id++;
        if (id == FACT_COUNT)
            continue;
        if (fact_definitions[id].is_text && !translate_id(decoder, SECTION_STRINGS, &value))
            return damage(decoder, "a fact refers to no string");
        profile_set_fact(decoder->profile, id, value);
    }
    return NULL;
}

static struct error *read_section(struct decoder *decoder, uint64_t kind, struct cursor body)
{
    switch (kind) {
    case SECTION_END:
        decoder->has_ended = true;
        return NULL;
    case SECTION_STRINGS:
        return read_strings(decoder, body);
    case SECTION_FACTS:
        return read_facts(decoder, body);
    case SECTION_RAW_EVENTS:
        buffer_append(&decoder->profile->raw_events, body.data, body.size);
        return NULL;
    default:
        return kind < SECTION_KIND_COUNT ? read_records(decoder, kind, body) : NULL;
    }
}

static struct error *read_chunks(struct decoder *decoder)
{
    while (!decoder->has_ended) {
        bool found;
        TRY(chunk_reader_next(&decoder->chunks, &found));
        if (!found)
            return NULL;
        struct cursor content =
            cursor_over(decoder->chunks.content.data, decoder->chunks.content.size);
        while (cursor_remaining(&content)) {
            uint64_t kind = cursor_varint(&content);
            struct cursor body = cursor_slice(&content, cursor_varint(&content));
            TRY(body.failed ? damage(decoder, "a section is too long")
                            : read_section(decoder, kind, body));
        }
    }
    if (cursor_remaining(&decoder->chunks.file))
        return error_new("other data follows the end of the profile at byte %zu; "
                         "to merge profiles, give each file as an input of its own",
                         decoder->chunks.file.offset);
    return NULL;
}

/* Every view spells out the inlined calls of each stack, and a few bytes can make those many. */
static struct error *check_inlining(const struct decoder *decoder)
{
    const struct profile *profile = decoder->profile;
    AUTO_FREE uint32_t *depths = xcalloc(profile->frames.count, sizeof *depths);
    for (frame_id id = 1; id < profile->frames.count; id++) {
        frame_id outer = profile->frames.items[id].inlined_into;
        depths[id] = outer ? depths[outer] + 1 : 0;
    }
    uint64_t calls = 0;
    array_for_each (stack, &profile->stacks)
        calls += depths[profile->locations.items[stack->location].frame];
    if (calls > FREE_INLINED_CALLS + INLINED_CALLS_PER_BYTE * decoder->chunks.file.size)
        return error_new("its stacks hold more inlined calls than the limit of %d plus %d for each "
                         "byte of the file; record the profile again",
                         FREE_INLINED_CALLS, INLINED_CALLS_PER_BYTE);
    return NULL;
}

bool stream_recognise(const void *head, size_t size)
{
    return size && !memcmp(head, STREAM_MAGIC, MIN(size, STREAM_MAGIC_SIZE));
}

struct error *stream_decode(const void *data, size_t size, const char *path,
                            struct profile *profile)
{
    AUTO(decoder_deinit) struct decoder decoder = {.profile = profile};
    for (enum section_kind table = 0; table < SECTION_KIND_COUNT; table++)
        if (section_has_none(table))
            array_push(&decoder.ids[table], 0);
    struct error *error = chunk_reader_init(&decoder.chunks, data, size)
                              ?: read_chunks(&decoder) ?: check_inlining(&decoder);
    function_starts_apply(&decoder.function_starts, profile);
    if (!decoder.has_ended)
        profile_set_fact(profile, FACT_FINISHED, 0);
    return error_context(error, "%s", path);
}
