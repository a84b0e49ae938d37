#include "format/pprof_writer.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/text.h"
#include "base/units.h"
#include "format/limits.h"
#include "format/pprof_schema.h"
#include "format/protobuf.h"
#include "profile/quality.h"
#include "profile/weighing.h"

/* Ids are given out as records are first used, so nothing unused is written. 0: not yet. */
struct numbering {
    uint32_t *ids; /* by the profile's id */
    uint32_t count;
};

struct pprof_writer {
    const struct profile *profile;
    struct buffer file, tables, scratch;
    struct string_table strings;
    ARRAY(struct weighing) columns; /* the sample types */
    bool *named_modules;
    struct numbering mappings, locations;
    TABLE(struct function) functions; /* by name, file and start line */
};

static void pprof_writer_deinit(struct pprof_writer *writer)
{
    buffer_deinit(&writer->file);
    buffer_deinit(&writer->tables);
    buffer_deinit(&writer->scratch);
    string_table_deinit(&writer->strings);
    free(writer->columns.items);
    free(writer->named_modules);
    free(writer->mappings.ids);
    free(writer->locations.ids);
    table_deinit(&writer->functions);
}

/* Protocol Buffers require UTF-8. */
static uint64_t text_index(struct pprof_writer *writer, const char *text)
{
    writer->scratch.size = 0;
    text_append_printable(&writer->scratch, text, strlen(text));
    return string_table_intern(&writer->strings, writer->scratch.data, writer->scratch.size);
}

static uint64_t string_index(struct pprof_writer *writer, string_id id)
{
    return text_index(writer, profile_text(writer->profile, id));
}

static bool wants_mapping(const struct module *module)
{
    return module->kind != MODULE_MARKER && (module->path || module->build_id || module->limit);
}

static uint64_t mapping_id(struct pprof_writer *writer, module_id id)
{
    const struct module *module = &writer->profile->modules.items[id];
    uint32_t *number = &writer->mappings.ids[id];
    if (*number || !wants_mapping(module))
        return *number;
    *number = ++writer->mappings.count;
    /* The whole address space tells pprof that the addresses are the ELF file's. */
    uint64_t limit = UINT64_MAX;
    if (module->flags & MODULE_RUNTIME_ADDRESSES)
        limit = module->start ? module->limit : MIN(module->limit, UINT64_MAX - 1);
    bool has_lines = module->flags & MODULE_HAS_LINES;
    const uint64_t fields[MAPPING_FIELDS] = {
        [MAPPING_ID] = *number,
        [MAPPING_START] = module->start,
        [MAPPING_LIMIT] = limit,
        [MAPPING_FILE_OFFSET] = module->file_offset,
        [MAPPING_PATH] = string_index(writer, module->path),
        [MAPPING_BUILD_ID] = string_index(writer, module->build_id),
        [MAPPING_HAS_FUNCTIONS] = writer->named_modules[id],
        [MAPPING_HAS_FILES] = has_lines,
        [MAPPING_HAS_LINES] = has_lines,
        [MAPPING_HAS_INLINES] = has_lines,
    };
    protobuf_append_numbers(&writer->tables, PPROF_MAPPING, fields, LENGTH_OF(fields));
    return *number;
}

static uint64_t function_number(struct pprof_writer *writer, function_id id)
{
    struct function key = writer->profile->functions.items[id];
    string_id linkage_name = key.linkage_name;
    key.linkage_name = 0;
    size_t count = writer->functions.count;
    uint64_t number = table_intern(&writer->functions, &key, sizeof key) + 1;
    if (writer->functions.count == count)
        return number;
    const uint64_t fields[FUNCTION_FIELDS] = {
        [FUNCTION_ID] = number,
        [FUNCTION_NAME] = string_index(writer, key.name),
        [FUNCTION_LINKAGE_NAME] = string_index(writer, linkage_name),
        [FUNCTION_FILE] = string_index(writer, key.file),
        [FUNCTION_START_LINE] = key.start_line,
    };
    protobuf_append_numbers(&writer->tables, PPROF_FUNCTION, fields, LENGTH_OF(fields));
    return number;
}

static uint64_t location_number(struct pprof_writer *writer, location_id id)
{
    const struct location *location = &writer->profile->locations.items[id];
    const struct frame *frames = writer->profile->frames.items;
    uint32_t *number = &writer->locations.ids[id];
    if (*number)
        return *number;
    *number = ++writer->locations.count;
    AUTO_BUFFER message = {0};
    protobuf_append_number(&message, LOCATION_ID, *number);
    protobuf_append_number(&message, LOCATION_MAPPING, mapping_id(writer, location->module));
    protobuf_append_number(&message, LOCATION_ADDRESS, location->address);
    for (frame_id frame = location->frame; frame; frame = frames[frame].inlined_into) {
        const uint64_t line[LINE_FIELDS] = {
            [LINE_FUNCTION] = function_number(writer, frames[frame].function),
            [LINE_NUMBER] = frames[frame].line,
        };
        protobuf_append_numbers(&message, LOCATION_LINE, line, LENGTH_OF(line));
    }
    protobuf_move(&writer->tables, PPROF_LOCATION, &message);
    return *number;
}

static void append_label(struct pprof_writer *writer, struct buffer *sample, const char *key,
                         const struct labels *label)
{
    if (!label->text && !label->number && !label->unit)
        return;
    const uint64_t fields[LABEL_FIELDS] = {
        [LABEL_KEY] = text_index(writer, key),
        [LABEL_TEXT] = string_index(writer, label->text),
        [LABEL_NUMBER] = (uint64_t)label->number,
        [LABEL_UNIT] = string_index(writer, label->unit),
    };
    protobuf_append_numbers(sample, SAMPLE_LABEL, fields, LENGTH_OF(fields));
}

static void append_labels(struct pprof_writer *writer, struct buffer *sample, const struct row *row)
{
    const struct profile *profile = writer->profile;
    const struct thread *thread = &profile->threads.items[row->thread];
    append_label(writer, sample, LABEL_THREAD, &(struct labels){.text = thread->name});
    append_label(writer, sample, LABEL_PID, &(struct labels){thread->pid});
    append_label(writer, sample, LABEL_TID, &(struct labels){thread->tid});
    append_label(writer, sample, LABEL_EXECUTABLE, &(struct labels){.text = thread->executable});
    append_label(writer, sample, LABEL_COMMAND, &(struct labels){.text = thread->command});
    for (labels_id id = row->labels; id; id = profile->labels.items[id].next) {
        const struct labels *label = &profile->labels.items[id];
        append_label(writer, sample, profile_text(profile, label->key), label);
    }
}

/* `rows` differ only in their metric. */
static struct error *append_sample(struct pprof_writer *writer, const struct row *rows,
                                   size_t count)
{
    const struct profile *profile = writer->profile;
    AUTO_BUFFER sample = {0};
    AUTO_BUFFER numbers = {0};
    for (stack_id id = rows->stack; id; id = profile->stacks.items[id].caller)
        buffer_append_varint(&numbers, location_number(writer, profile->stacks.items[id].location));
    protobuf_move(&sample, SAMPLE_LOCATION, &numbers);
    array_for_each (column, &writer->columns) {
        uint64_t value = 0;
        for (const struct row *row = rows; row < rows + count; row++)
            if (weighing_includes(column, profile, row))
                value += weighing_apply(column->weight, row->count, row->total);
        if (value > INT64_MAX)
            return error_new("a count overflows the 63 bits of pprof; scale the counts down");
        buffer_append_varint(&numbers, value);
    }
    protobuf_move(&sample, SAMPLE_VALUE, &numbers);
    append_labels(writer, &sample, rows);
    protobuf_move(&writer->file, PPROF_SAMPLE, &sample);
    if (writer->file.size + writer->tables.size + writer->strings.arena.bytes > MOST_PPROF_BYTES)
        return error_new("the pprof data would pass %s; narrow it with --focus or --process",
                         format_bytes(MOST_PPROF_BYTES).text);
    return NULL;
}

static int compare_samples(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    return COMPARE(a->thread, b->thread) ?: COMPARE(a->stack, b->stack) ?: COMPARE(a->labels, b->labels);
}

static struct error *append_samples(struct pprof_writer *writer)
{
    AUTO_ARRAY(struct row) rows = {0};
    array_for_each (row, &writer->profile->rows)
        array_push(&rows, *row);
    array_sort(&rows, compare_samples);
    for (size_t first = 0, end; first < rows.count; first = end) {
        for (end = first + 1; end < rows.count; end++)
            if (compare_samples(&rows.items[first], &rows.items[end]))
                break;
        TRY(append_sample(writer, &rows.items[first], end - first));
    }
    return NULL;
}

static void append_value_type(struct pprof_writer *writer, unsigned field, uint64_t name,
                              uint64_t unit)
{
    const uint64_t type[VALUE_TYPE_FIELDS] = {[VALUE_TYPE_NAME] = name, [VALUE_TYPE_UNIT] = unit};
    protobuf_append_numbers(&writer->file, field, type, LENGTH_OF(type));
}

static void add_column(struct pprof_writer *writer, struct weighing weighing, const char *name,
                       const char *unit, const struct weighing *shown)
{
    uint64_t name_index = text_index(writer, name);
    array_push(&writer->columns, weighing);
    append_value_type(writer, PPROF_SAMPLE_TYPE, name_index, text_index(writer, unit));
    if (weighing.metric == shown->metric && weighing.weight == shown->weight)
        protobuf_append_number(&writer->file, PPROF_DEFAULT_SAMPLE_TYPE, name_index);
}

static void add_metric_column(struct pprof_writer *writer, metric_id id,
                              const struct weighing *shown)
{
    const struct profile *profile = writer->profile;
    const struct metric *metric = &profile->metrics.items[id];
    const char *unit = profile_text(profile, metric->unit);
    AUTO_FREE char *scaled =
        xasprintf("%s" SCALED_UNIT_MARK "%0*d", unit, (int)metric->decimals, 0);
    add_column(writer, (struct weighing){id, WEIGH_BY_TOTAL}, profile_text(profile, metric->name),
               metric->decimals           ? scaled
               : !strcmp(unit, "samples") ? "count"
                                          : unit,
               shown);
}

/* The counts of the default metric, the totals of all, and wall time where there is waiting. */
static void add_columns(struct pprof_writer *writer, struct weighing shown)
{
    const struct profile *profile = writer->profile;
    metric_id main = profile->default_metric;
    bool wants_counts = !profile->metrics.count || profile->metrics.items[main].count_is_known;
    for (metric_id id = 0; id < profile->metrics.count; id++) {
        if (strcmp(profile_text(profile, profile->metrics.items[id].name), "samples") != 0)
            continue;
        wants_counts = false;
        if (shown.weight == WEIGH_BY_COUNT)
            shown = (struct weighing){id, WEIGH_BY_TOTAL};
    }
    if (wants_counts)
        add_column(writer, (struct weighing){main, WEIGH_BY_COUNT}, "samples", "count", &shown);
    for (metric_id id = 0; id < profile->metrics.count; id++)
        add_metric_column(writer, id, &shown);
    if (profile->default_weight == WEIGH_BY_WALL_MICROSECONDS)
        add_column(writer, (struct weighing){main, WEIGH_BY_WALL_MICROSECONDS}, "wall",
                   "microseconds", &shown);
}

static void describe_run(struct pprof_writer *writer)
{
    const struct profile *profile = writer->profile;
    protobuf_append_number(&writer->file, PPROF_DURATION, profile->facts[FACT_WALL_TIME].value);
    array_for_each (metric, &profile->metrics) {
        if (!metric->period)
            continue;
        uint64_t name = string_index(writer, metric->name);
        append_value_type(writer, PPROF_PERIOD_TYPE, name, string_index(writer, metric->unit));
        protobuf_append_number(&writer->file, PPROF_PERIOD, metric->period);
        break;
    }
    AUTO_BUFFER quality = {0};
    quality_describe(profile, &quality);
    protobuf_append_number(&writer->file, PPROF_COMMENT, text_index(writer, buffer_text(&quality)));
}

/* pprof takes the first mapping for the main program. Ours is the one with most locations. */
static void start_mappings(struct pprof_writer *writer)
{
    const struct profile *profile = writer->profile;
    AUTO_FREE uint32_t *sizes = xcalloc(profile->modules.count, sizeof *sizes);
    module_id main = 0;
    array_for_each (location, &profile->locations) {
        writer->named_modules[location->module] |= location->frame != 0;
        if (profile->modules.items[location->module].kind == MODULE_PROGRAM &&
            ++sizes[location->module] > sizes[main])
            main = location->module;
    }
    mapping_id(writer, main);
}

static void append_gzipped(struct buffer *out, const struct buffer *plain)
{
    enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };
    z_stream deflater = {.next_in = (const Bytef *)plain->data, .avail_in = (uInt)plain->size};
    if (deflateInit2(&deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_exhausted();
    deflater.avail_out = (uInt)deflateBound(&deflater, plain->size);
    deflater.next_out = (Bytef *)buffer_reserve(out, deflater.avail_out);
    deflate(&deflater, Z_FINISH);
    out->size += deflater.total_out;
    deflateEnd(&deflater);
}

struct error *pprof_write(const struct profile *profile, const struct view_options *view,
                          struct buffer *out)
{
    struct weighing shown;
    TRY(weighing_choose(profile, view->sample_index, &shown));
    AUTO(pprof_writer_deinit) struct pprof_writer writer = {profile};
    string_table_init(&writer.strings);
    writer.mappings.ids = xcalloc(profile->modules.count, sizeof *writer.mappings.ids);
    writer.locations.ids = xcalloc(profile->locations.count, sizeof *writer.locations.ids);
    writer.named_modules = xcalloc(profile->modules.count, sizeof *writer.named_modules);

    add_columns(&writer, shown);
    describe_run(&writer);
    start_mappings(&writer);
    TRY(append_samples(&writer));
    buffer_append(&writer.file, writer.tables.data, writer.tables.size);
    array_for_each (string, &writer.strings)
        protobuf_append_bytes(&writer.file, PPROF_STRING, string->text, string->length);
    append_gzipped(out, &writer.file);
    return NULL;
}
