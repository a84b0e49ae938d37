#include "format/pprof_reader.h"

#include <inttypes.h>

#include "base/demangle.h"
#include "base/function_name.h"
#include "base/log.h"
#include "base/units.h"
#include "format/limits.h"
#include "format/pprof_schema.h"
#include "format/protobuf.h"
#include "profile/module_kind.h"

enum { MOST_SCALED_DECIMALS = 9 };

/* From the file's ids to the profile's. */
struct renumbered {
    uint64_t theirs;
    uint32_t ours;
};
typedef TABLE(struct renumbered) renumbering;

struct pprof_reader {
    struct profile *profile;

    const char *fault; /* the first thing that is wrong with the current message */
    ARRAY(string_id) strings;
    renumbering mappings, functions, locations;
    metric_id samples_metric; /* TABLE_ABSENT if there is none */
    uint64_t negative_values;
    /* Parts of the current message. */
    ARRAY(uint64_t) ids, values;
    ARRAY(struct frame) lines;
};

static void pprof_reader_deinit(struct pprof_reader *reader)
{
    free(reader->strings.items);
    table_deinit(&reader->mappings);
    table_deinit(&reader->functions);
    table_deinit(&reader->locations);
    free(reader->ids.items);
    free(reader->values.items);
    free(reader->lines.items);
}

static bool has_usual_type(const struct protobuf_field *field)
{
    if (field->number == PPROF_COMMENT || field->number >= PPROF_FIELDS)
        return field->type == WIRE_BYTES || field->type == WIRE_VARINT;
    bool is_bytes = field->number <= PPROF_STRING || field->number == PPROF_PERIOD_TYPE;
    return field->type == (is_bytes ? WIRE_BYTES : WIRE_VARINT);
}

bool pprof_recognise(const void *head, size_t size)
{
    /* Text can look like a field or two, but has none of the small bytes of their contents. */
    struct cursor message = cursor_over(head, size);
    size_t whole_size = 0;
    bool has_tables = false;
    for (struct protobuf_field field; protobuf_next(&message, &field);
         whole_size = message.offset) {
        if (!has_usual_type(&field))
            return false;
        has_tables |= field.number <= PPROF_STRING;
    }
    size_t small_bytes = 0;
    for (size_t i = 0; i < whole_size; i++)
        small_bytes += message.data[i] < '\t';
    return has_tables && (small_bytes > 1 || (small_bytes && whole_size == size));
}

static void require(struct pprof_reader *reader, bool condition, const char *fault)
{
    if (!condition && !reader->fault)
        reader->fault = fault;
}

static void require_whole(struct pprof_reader *reader, bool is_whole)
{
    require(reader, is_whole, "a message is cut short or malformed");
}

static void read_numbers(struct pprof_reader *reader, struct cursor message, uint64_t *values,
                         size_t count)
{
    require_whole(reader, protobuf_read_numbers(message, values, count));
}

static string_id string_at(struct pprof_reader *reader, uint64_t index)
{
    require(reader, !index || index < reader->strings.count, "a string is missing");
    return index < reader->strings.count ? reader->strings.items[index] : 0;
}

static void renumber(struct pprof_reader *reader, renumbering *ids, uint64_t theirs, uint32_t ours)
{
    size_t count = ids->count;
    table_intern(ids, (&(struct renumbered){theirs, ours}), sizeof theirs);
    require(reader, ids->count > count, "an id is used twice");
    require(reader, ids->count <= MOST_RECORDS, "it has too many ids");
}

/* `fault` is null where the id may be absent. */
static uint32_t find(struct pprof_reader *reader, renumbering *ids, uint64_t theirs,
                     const char *fault)
{
    uint32_t index = table_find(ids, &theirs, sizeof theirs);
    require(reader, index != TABLE_ABSENT || !fault, fault);
    return index == TABLE_ABSENT ? 0 : ids->items[index].ours;
}

static void read_string(struct pprof_reader *reader, struct cursor bytes)
{
    const char *text = (const char *)bytes.data;
    array_push(&reader->strings, string_table_intern(&reader->profile->strings, text,
                                                     text ? strnlen(text, bytes.size) : 0));
    require(reader, reader->strings.count <= MOST_RECORDS, "it has too many strings");
}

static void take_scale(struct profile *profile, struct metric *metric)
{
    const char *unit = profile_text(profile, metric->unit);
    const char *mark = strstr(unit, SCALED_UNIT_MARK);
    const char *zeros = mark ? mark + strlen(SCALED_UNIT_MARK) : "";
    size_t decimals = strspn(zeros, "0");
    if (!decimals || zeros[decimals] || decimals > MOST_SCALED_DECIMALS)
        return;
    metric->decimals = (uint32_t)decimals;
    metric->unit = string_table_intern(&profile->strings, unit, (size_t)(mark - unit));
}

static void read_sample_type(struct pprof_reader *reader, struct cursor message)
{
    struct profile *profile = reader->profile;
    uint64_t fields[VALUE_TYPE_FIELDS];
    read_numbers(reader, message, fields, LENGTH_OF(fields));
    struct metric metric = {string_at(reader, fields[VALUE_TYPE_NAME]),
                            string_at(reader, fields[VALUE_TYPE_UNIT])};
    take_scale(profile, &metric);
    if (!strcmp(profile_text(profile, metric.name), "samples") && !metric.decimals)
        reader->samples_metric = (metric_id)profile->metrics.count;
    /* Values go by position, so even a repeated type keeps its place. */
    array_push(&profile->metrics, metric);
}

static void read_mapping(struct pprof_reader *reader, struct cursor message)
{
    struct profile *profile = reader->profile;
    uint64_t fields[MAPPING_FIELDS];
    read_numbers(reader, message, fields, LENGTH_OF(fields));
    struct module module = {string_at(reader, fields[MAPPING_PATH]),
                            string_at(reader, fields[MAPPING_BUILD_ID])};
    module.kind = module_kind_of_path(profile_text(profile, module.path));
    /* To pprof, a mapping of the whole address space means that the addresses are the ELF file's.
     */
    if (fields[MAPPING_START] || fields[MAPPING_FILE_OFFSET] ||
        (fields[MAPPING_LIMIT] && fields[MAPPING_LIMIT] != UINT64_MAX)) {
        module.start = fields[MAPPING_START];
        module.limit = fields[MAPPING_LIMIT];
        module.file_offset = fields[MAPPING_FILE_OFFSET];
        module.flags = MODULE_RUNTIME_ADDRESSES;
    }
    renumber(reader, &reader->mappings, fields[MAPPING_ID], profile_module(profile, &module));
}

/* As in pprof, a name that differs from the linker's is final, and any other is demangled. */
static string_id readable_name(struct profile *profile, const struct function *function)
{
    if (function->name && function->name != function->linkage_name)
        return function->name;
    const char *symbol = profile_text(profile, function->linkage_name);
    AUTO_BUFFER name = {0};
    if (demangle(symbol, &name))
        return profile_string(profile, buffer_text(&name));
    if (!strstr(symbol, "::"))
        return function->linkage_name;
    AUTO_FREE char *demangled = xstrdup(symbol);
    return profile_string(profile, function_name_drop_arguments(demangled));
}

static void read_function(struct pprof_reader *reader, struct cursor message)
{
    uint64_t fields[FUNCTION_FIELDS];
    read_numbers(reader, message, fields, LENGTH_OF(fields));
    struct function function = {
        string_at(reader, fields[FUNCTION_NAME]), string_at(reader, fields[FUNCTION_LINKAGE_NAME]),
        string_at(reader, fields[FUNCTION_FILE]), (uint32_t)fields[FUNCTION_START_LINE]};
    function.name = readable_name(reader->profile, &function);
    renumber(reader, &reader->functions, fields[FUNCTION_ID],
             profile_function(reader->profile, &function));
}

/* The last line is the real call, and each one before it is inlined into the next. */
static frame_id read_lines(struct pprof_reader *reader, struct cursor location)
{
    for (struct protobuf_field field; !reader->fault && protobuf_next(&location, &field);) {
        uint64_t line[LINE_FIELDS];
        if (field.number != LOCATION_LINE)
            continue;
        read_numbers(reader, field.bytes, line, LENGTH_OF(line));
        function_id function = find(reader, &reader->functions, line[LINE_FUNCTION],
                                    line[LINE_FUNCTION] ? "a function is missing" : NULL);
        array_push(&reader->lines, {function, (uint32_t)MAX((int64_t)line[LINE_NUMBER], 0)});
        require(reader, reader->lines.count <= MOST_STACK_DEPTH, "a location has too many lines");
    }
    frame_id frame = 0;
    while (reader->lines.count) {
        struct frame inner = reader->lines.items[--reader->lines.count];
        inner.inlined_into = frame;
        frame = inner.function ? profile_frame(reader->profile, &inner) : frame;
    }
    return frame;
}

static void read_location(struct pprof_reader *reader, struct cursor message)
{
    struct profile *profile = reader->profile;
    uint64_t fields[LOCATION_FIELDS];
    read_numbers(reader, message, fields, LENGTH_OF(fields));
    module_id module = find(reader, &reader->mappings, fields[LOCATION_MAPPING], NULL);
    frame_id id = read_lines(reader, message);
    const struct frame *frame = &profile->frames.items[id];
    const struct function *function = &profile->functions.items[frame->function];
    bool is_only_a_name =
        !module && !fields[LOCATION_ADDRESS] && !frame->inlined_into && !function->file;
    renumber(reader, &reader->locations, fields[LOCATION_ID],
             is_only_a_name ? profile_named_location(profile, function->name)
                            : profile_location(profile, module, fields[LOCATION_ADDRESS], id));
}

static void read_label(struct pprof_reader *reader, struct cursor message, struct thread *thread,
                       labels_id *labels)
{
    uint64_t fields[LABEL_FIELDS];
    read_numbers(reader, message, fields, LENGTH_OF(fields));
    const struct labels label = {
        (int64_t)fields[LABEL_NUMBER], string_at(reader, fields[LABEL_KEY]),
        string_at(reader, fields[LABEL_TEXT]), string_at(reader, fields[LABEL_UNIT]), *labels};
    const char *key = profile_text(reader->profile, label.key);
    if (!strcmp(key, LABEL_THREAD))
        thread->name = label.text;
    else if (!strcmp(key, LABEL_PID))
        thread->pid = (uint32_t)label.number;
    else if (!strcmp(key, LABEL_TID))
        thread->tid = (uint32_t)label.number;
    else if (!strcmp(key, LABEL_EXECUTABLE))
        thread->executable = label.text;
    else if (!strcmp(key, LABEL_COMMAND))
        thread->command = label.text;
    else
        *labels = profile_labels(reader->profile, &label);
    require(reader, reader->profile->labels.count <= MOST_RECORDS, "it has too many labels");
}

static void add_values(struct pprof_reader *reader, struct row row)
{
    struct profile *profile = reader->profile;
    uint64_t *values = reader->values.items;
    for (size_t i = 0; i < reader->values.count; i++) {
        reader->negative_values += values[i] > INT64_MAX;
        values[i] = values[i] > INT64_MAX ? 0 : values[i];
    }
    row.count = reader->samples_metric < reader->values.count ? values[reader->samples_metric] : 0;
    for (row.metric = 0; row.metric < reader->values.count; row.metric++) {
        row.total = values[row.metric];
        /* "samples" counts this type's samples only if it is set wherever this one is. */
        if (row.total && !row.count)
            profile->metrics.items[row.metric].count_is_known = false;
        if (row.total || row.count)
            profile_add(profile, &row);
    }
}

static void read_sample(struct pprof_reader *reader, struct cursor message)
{
    struct profile *profile = reader->profile;
    struct thread thread = {0};
    struct row row = {0};
    reader->ids.count = reader->values.count = 0;
    for (struct protobuf_field field; !reader->fault && protobuf_next(&message, &field);) {
        while (field.number == SAMPLE_LOCATION && cursor_remaining(&field.bytes) &&
               reader->ids.count <= MOST_STACK_DEPTH)
            array_push(&reader->ids, cursor_varint(&field.bytes));
        while (field.number == SAMPLE_VALUE && cursor_remaining(&field.bytes) &&
               reader->values.count <= MOST_METRICS)
            array_push(&reader->values, cursor_varint(&field.bytes));
        if (field.number == SAMPLE_LABEL)
            read_label(reader, field.bytes, &thread, &row.labels);
        require_whole(reader, !field.bytes.failed);
    }
    require_whole(reader, !message.failed);
    require(reader, reader->values.count == profile->metrics.count,
            "a sample's values do not match the sample types");
    for (size_t i = reader->ids.count; i-- > 0;)
        row.stack = profile_stack(
            profile, row.stack,
            find(reader, &reader->locations, reader->ids.items[i], "a location is missing"));
    row.thread = profile_thread(profile, &thread);
    if (!reader->fault)
        add_values(reader, row);
}

static struct error *damaged(const char *fault, size_t offset)
{
    return error_new("damaged pprof data at byte %zu: %s; get a complete copy", offset, fault);
}

/* Fields may come in any order, so each kind has a pass of its own, after those it refers to. */
static struct error *read_all(struct pprof_reader *reader, struct cursor file, unsigned number,
                              void (*read)(struct pprof_reader *reader, struct cursor message))
{
    size_t offset = 0;
    for (struct protobuf_field field; protobuf_next(&file, &field); offset = file.offset) {
        if (field.number != number)
            continue;
        require_whole(reader, field.type == WIRE_BYTES);
        read(reader, field.bytes);
        if (number == PPROF_SAMPLE)
            log_progress("decoding", offset, file.size);
        TRY(limits_check(reader->profile, reader->ids.count));
        if (reader->fault)
            return damaged(reader->fault, offset);
    }
    return file.failed ? damaged("it is cut short or malformed", offset) : NULL;
}

static void read_period(struct pprof_reader *reader, struct cursor file, uint64_t period)
{
    uint64_t type[VALUE_TYPE_FIELDS] = {0};
    for (struct protobuf_field field; protobuf_next(&file, &field);)
        if (field.number == PPROF_PERIOD_TYPE)
            read_numbers(reader, field.bytes, type, LENGTH_OF(type));
    array_for_each (metric, &reader->profile->metrics)
        if (metric->name == string_at(reader, type[VALUE_TYPE_NAME]) && period <= INT64_MAX)
            metric->period = period;
}

static void read_description(struct pprof_reader *reader, struct cursor file)
{
    struct profile *profile = reader->profile;
    uint64_t fields[PPROF_FIELDS];
    read_numbers(reader, file, fields, LENGTH_OF(fields));
    string_id default_type = string_at(reader, fields[PPROF_DEFAULT_SAMPLE_TYPE]);
    profile->default_metric = (metric_id)MAX(profile->metrics.count, 1) - 1;
    array_for_each (metric, &profile->metrics) {
        metric->count_is_known = reader->samples_metric != TABLE_ABSENT;
        if (default_type && metric->name == default_type)
            profile->default_metric = (metric_id)(metric - profile->metrics.items);
    }
    if ((int64_t)fields[PPROF_DURATION] > 0)
        profile_set_fact(profile, FACT_WALL_TIME, fields[PPROF_DURATION]);
    read_period(reader, file, fields[PPROF_PERIOD]);
}

static struct error *read_file(struct pprof_reader *reader, struct cursor file)
{
    TRY(read_all(reader, file, PPROF_STRING, read_string));
    TRY(read_all(reader, file, PPROF_SAMPLE_TYPE, read_sample_type));
    read_description(reader, file);
    if (reader->fault)
        return damaged(reader->fault, file.size);
    TRY(read_all(reader, file, PPROF_MAPPING, read_mapping));
    TRY(read_all(reader, file, PPROF_FUNCTION, read_function));
    TRY(read_all(reader, file, PPROF_LOCATION, read_location));
    return read_all(reader, file, PPROF_SAMPLE, read_sample);
}

struct error *pprof_read(const void *data, size_t size, const char *path, struct profile *profile)
{
    AUTO(pprof_reader_deinit)
    struct pprof_reader reader = {profile, .samples_metric = TABLE_ABSENT};
    TRY(error_context(read_file(&reader, cursor_over(data, size)), "%s", path));
    if (reader.negative_values)
        log_warning("%s: left out %s negative values; to compare two profiles, give both to "
                    "'flame diff'",
                    path, format_count(reader.negative_values).text);
    return NULL;
}
