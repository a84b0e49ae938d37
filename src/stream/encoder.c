#include "stream/encoder.h"

/* Small pieces keep the memory for encoding and decoding small. */
enum { SECTION_RECORDS = 1 << 15, CHUNK_SIZE = 1 << 20 };

/* One call of encoder_append(). */
struct batch {
    struct encoder *encoder;
    const struct profile *profile;
    struct buffer *out;
    /* The open section, and where its columns start. */
    struct buffer body;
    size_t column_starts[MOST_COLUMNS];
    size_t column_count;
};

void encoder_deinit(struct encoder *encoder)
{
    chunk_writer_deinit(&encoder->chunks);
    free(encoder->module_flags.items);
    free(encoder->compilers.items);
    free(encoder->names.items);
    free(encoder->location_symbols.items);
    function_starts_deinit(&encoder->function_starts);
    buffer_deinit(&encoder->metrics_and_settings);
    *encoder = (struct encoder){0};
}

static void start_column(struct batch *batch)
{
    batch->column_starts[batch->column_count++] = batch->body.size;
}

static void end_section(struct batch *batch, enum section_kind kind, size_t record_count)
{
    struct chunk_writer *chunks = &batch->encoder->chunks;
    if (chunks->content.size >= CHUNK_SIZE)
        chunk_writer_seal(chunks, batch->out);
    buffer_append_varint(&chunks->content, kind);
    buffer_append_varint(&chunks->content, batch->body.size);
    size_t start = chunks->content.size;
    buffer_append(&chunks->content, batch->body.data, batch->body.size);
    for (size_t i = 0; i < batch->column_count; i++)
        chunk_writer_break(chunks, start + batch->column_starts[i]);
    chunks->cost += record_count * RECORD_COST;
    batch->body.size = batch->column_count = 0;
}

/* Once time is coarse, each step lists its rows in the order of their ids. */
static bool mostly_rises(const uint64_t *values, size_t count)
{
    size_t rises = 0;
    for (size_t i = 1; i < count; i++)
        rises += values[i] > values[i - 1];
    return rises > count - count / 8;
}

static void encode_columns(struct batch *batch, enum section_kind kind, const char *records,
                           size_t count)
{
    const struct section_layout *layout = &section_layouts[kind];
    AUTO_FREE uint64_t *values = xcalloc(count, sizeof *values);
    buffer_append_varint(&batch->body, count);
    for (const struct column_layout *column = layout->columns; column->width; column++) {
        for (size_t i = 0; i < count; i++) {
            values[i] = 0;
            memcpy(&values[i], records + i * layout->record_size + column->offset, column->width);
        }
        bool is_sorted = column->table == SECTION_ROWS && mostly_rises(values, count);
        start_column(batch);
        column_encode(&batch->body, is_sorted ? CODING_DELTA : column->coding, values, count);
    }
}

static void put_records(struct batch *batch, enum section_kind kind, const void *records,
                        size_t first, size_t end)
{
    for (size_t count; first < end; first += count) {
        count = MIN(end - first, SECTION_RECORDS);
        encode_columns(batch, kind,
                       (const char *)records + first * section_layouts[kind].record_size, count);
        end_section(batch, kind, count);
    }
}

/* Marks the table as written up to `count`, and returns the first record that was not. */
static size_t take_new(struct batch *batch, enum section_kind table, size_t count)
{
    size_t first = batch->encoder->written[table];
    batch->encoder->written[table] = count;
    return first;
}

static void put_table(struct batch *batch, enum section_kind table, const void *records,
                      size_t count)
{
    size_t first = take_new(batch, table, count);
    put_records(batch, table, records, first ? first : section_has_none(table), count);
}

static void put_strings(struct batch *batch)
{
    const struct string_table *strings = &batch->profile->strings;
    for (size_t id = take_new(batch, SECTION_STRINGS, strings->count) ?: 1; id < strings->count;) {
        size_t first = id;
        AUTO_ARRAY(uint64_t) lengths = {0};
        for (size_t size = 0; id < strings->count && size < CHUNK_SIZE; id++) {
            array_push(&lengths, strings->items[id].length);
            size += strings->items[id].length;
        }
        buffer_append_varint(&batch->body, lengths.count);
        start_column(batch);
        column_encode(&batch->body, CODING_PLAIN, lengths.items, lengths.count);
        start_column(batch);
        for (size_t i = first; i < id; i++)
            buffer_append(&batch->body, strings->items[i].text, strings->items[i].length);
        end_section(batch, SECTION_STRINGS, lengths.count);
    }
}

/* The values of one field that differ from the file's, where they start as 0. */
static void put_changed_fields(struct batch *batch, enum section_kind kind, field_values *written,
                               const void *records, size_t count, size_t record_size, size_t offset)
{
    AUTO_ARRAY(struct field_record) changes = {0};
    for (uint32_t id = 0; id < count; id++) {
        uint32_t value;
        memcpy(&value, (const char *)records + id * record_size + offset, sizeof value);
        if (id == written->count)
            array_push(written, 0);
        if (written->items[id] != value)
            array_push(&changes, {id, value});
        written->items[id] = value;
    }
    put_records(batch, kind, changes.items, 0, changes.count);
}

#define PUT_CHANGED_FIELDS(batch, kind, written, table, field)                                    \
    put_changed_fields(batch, kind, written, (table).items, (table).count, sizeof *(table).items, \
                       offsetof(__typeof__(*(table).items), field))

static void put_names(struct batch *batch)
{
    __auto_type written = &batch->encoder->names;
    AUTO_ARRAY(struct name_record) changes = {0};
    AUTO_ARRAY(struct function_start_record) starts = {0};
    for (location_id id = 0; id < batch->profile->locations.count; id++) {
        const struct location *location = &batch->profile->locations.items[id];
        if (id == written->count)
            array_push(written, {id, location->stated_frame, location->stated_frame != 0});
        struct name_record *name = &written->items[id];
        if (name->frame == location->frame && name->looked_up == location->looked_up)
            continue;
        *name = (struct name_record){id, location->frame, location->looked_up};
        array_push(&changes, *name);
        if (function_starts_needs_record(&batch->encoder->function_starts, batch->profile, id))
            array_push(&starts, {id, location->offset_plus_one});
    }
    /* These come first, lest a file that is cut between the two imply a wrong start. */
    put_records(batch, SECTION_FUNCTION_STARTS, starts.items, 0, starts.count);
    put_records(batch, SECTION_NAMES, changes.items, 0, changes.count);
}

static void put_metrics_and_settings(struct batch *batch)
{
    const struct profile *profile = batch->profile;
    const struct settings_record settings = {profile->default_metric, profile->default_weight,
                                             profile->time_step};
    if (!profile->metrics.count)
        return;
    encode_columns(batch, SECTION_METRICS, (const char *)profile->metrics.items,
                   profile->metrics.count);
    AUTO_BUFFER current = {0};
    buffer_append(&current, batch->body.data, batch->body.size);
    buffer_append(&current, &settings, sizeof settings);

    struct buffer *written = &batch->encoder->metrics_and_settings;
    if (written->size == current.size && !memcmp(written->data, current.data, current.size)) {
        batch->body.size = batch->column_count = 0;
        return;
    }
    written->size = 0;
    buffer_append(written, current.data, current.size);
    end_section(batch, SECTION_METRICS, profile->metrics.count);
    put_records(batch, SECTION_SETTINGS, &settings, 0, 1);
}

/* Moments, or the rows' weights where there is no timeline. */
static void put_samples(struct batch *batch)
{
    const struct profile *profile = batch->profile;
    enum section_kind kind = profile->timeline.count ? SECTION_MOMENTS : SECTION_WEIGHTS;
    size_t count = profile->timeline.count ?: profile->rows.count;
    AUTO_ARRAY(struct sample_record) samples = {0};
    for (size_t i = take_new(batch, kind, count); i < count; i++) {
        const struct moment *moment = kind == SECTION_MOMENTS ? &profile->timeline.items[i] : NULL;
        row_id id = moment ? moment->row : (row_id)i;
        const struct row *row = &profile->rows.items[id];
        uint64_t samples_count = moment ? moment->count : row->count;
        uint64_t excess = (moment ? moment->total : row->total) -
                          samples_count * profile->metrics.items[row->metric].period;
        array_push(&samples, {samples_count, zigzag_encode(excess), moment ? moment->time : 0, id});
        if (samples.count == SECTION_RECORDS || i + 1 == count) {
            put_records(batch, kind, samples.items, 0, samples.count);
            samples.count = 0;
        }
    }
}

static void put_raw_events(struct batch *batch)
{
    const struct buffer *events = &batch->profile->raw_events;
    for (size_t start = take_new(batch, SECTION_RAW_EVENTS, events->size); start < events->size;
         start += CHUNK_SIZE) {
        buffer_append(&batch->body, events->data + start, MIN(events->size - start, CHUNK_SIZE));
        end_section(batch, SECTION_RAW_EVENTS, 0);
    }
}

static void put_facts(struct batch *batch)
{
    for (enum fact_id id = 0; id < FACT_COUNT; id++) {
        const struct fact *fact = &batch->profile->facts[id];
        struct fact *written = &batch->encoder->facts[id];
        if (!fact->known || (written->known && written->value == fact->value))
            continue;
        *written = *fact;
        buffer_append(&batch->body, fact_definitions[id].key, strlen(fact_definitions[id].key) + 1);
        buffer_append_varint(&batch->body, fact->value);
    }
    if (batch->body.size)
        end_section(batch, SECTION_FACTS, 0);
}

void encoder_append(struct encoder *encoder, const struct profile *profile, bool is_last,
                    struct buffer *out)
{
    struct batch batch = {encoder, profile, out};
    put_strings(&batch);
    put_table(&batch, SECTION_MODULES, profile->modules.items, profile->modules.count);
    PUT_CHANGED_FIELDS(&batch, SECTION_MODULE_FLAGS, &encoder->module_flags, profile->modules,
                       flags);
    PUT_CHANGED_FIELDS(&batch, SECTION_COMPILERS, &encoder->compilers, profile->modules, compiler);
    put_table(&batch, SECTION_SYMBOLS, profile->symbols.items, profile->symbols.count);
    put_table(&batch, SECTION_FUNCTIONS, profile->functions.items, profile->functions.count);
    put_table(&batch, SECTION_FRAMES, profile->frames.items, profile->frames.count);
    put_table(&batch, SECTION_LOCATIONS, profile->locations.items, profile->locations.count);
    put_names(&batch);
    PUT_CHANGED_FIELDS(&batch, SECTION_LOCATION_SYMBOLS, &encoder->location_symbols,
                       profile->locations, symbol);
    put_table(&batch, SECTION_STACKS, profile->stacks.items, profile->stacks.count);
    put_table(&batch, SECTION_THREADS, profile->threads.items, profile->threads.count);
    put_table(&batch, SECTION_LABELS, profile->labels.items, profile->labels.count);
    put_metrics_and_settings(&batch);
    put_table(&batch, SECTION_ROWS, profile->rows.items, profile->rows.count);
    put_samples(&batch);
    put_raw_events(&batch);
    put_records(&batch, SECTION_NOTES, profile->notes.items,
                take_new(&batch, SECTION_NOTES, profile->notes.count), profile->notes.count);
    put_facts(&batch);
    if (is_last)
        end_section(&batch, SECTION_END, 0);
    chunk_writer_seal(&encoder->chunks, out);
    buffer_deinit(&batch.body);
}
