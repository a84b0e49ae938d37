/* The layouts are those of pcHeader, moduledata, _func and inlinedCall in Go's runtime package. */
#include "symbol/go_table.h"

#include "symbol/elf_sections.h"

#define GO_1_20_MAGIC 0xfffffff1U

enum {
    WORD_SIZE = 8,
    MODULE_TEXT_WORD = 22,
    MODULE_FUNCTION_DATA_WORD = 40,
    MODULE_FUNCTION_DATA_WORD_SINCE_1_27 = 43,
    DIRECTORY_ENTRY_SIZE = 8,
    INLINED_CALL_SIZE = 16,
    INLINE_INDEX_RUNS = 2, /* PCDATA_InlTreeIndex */
    INLINE_TREE_DATA = 3,  /* FUNCDATA_InlTree */
    MAX_RUNS = 1 << 16,
};

struct go_function {
    uint32_t entry, end, name, start_line;
    uint32_t first_file;                        /* of its unit, in `unit_files` */
    uint32_t file_runs, line_runs, inline_runs; /* in `value_runs`; 0 for none */
    struct cursor inline_tree;
};

static struct cursor rest_from(struct cursor bytes, uint64_t offset)
{
    cursor_seek(&bytes, offset);
    return cursor_slice(&bytes, cursor_remaining(&bytes));
}

static uint64_t number_at(struct cursor bytes, uint64_t offset, size_t size)
{
    cursor_seek(&bytes, offset);
    return cursor_number(&bytes, size);
}

static uint64_t word_at(struct cursor record, uint64_t index)
{
    return number_at(record, index * WORD_SIZE, WORD_SIZE);
}

/* Null unless a string starts at the offset. */
static const char *text_at(struct cursor strings, uint64_t offset)
{
    if (offset && number_at(strings, offset - 1, 1))
        return NULL;
    cursor_seek(&strings, offset);
    const char *text = cursor_text(&strings);
    return text && *text ? text : NULL;
}

bool go_table_init(struct go_table *table, struct cursor pclntab, struct cursor function_data,
                   uint64_t text_start)
{
    struct go_table read = {.text_start = text_start, .function_data = function_data};
    struct cursor header = pclntab;
    uint32_t magic = cursor_u32(&header);
    cursor_u16(&header); /* padding */
    read.instruction_size = cursor_u8(&header);
    if (magic != GO_1_20_MAGIC || cursor_u8(&header) != WORD_SIZE)
        return false;
    read.function_count = cursor_u64(&header);
    cursor_array(&header, 2, WORD_SIZE); /* the number of files, and a retired field */
    read.names = rest_from(pclntab, cursor_u64(&header));
    read.unit_files = rest_from(pclntab, cursor_u64(&header));
    read.file_names = rest_from(pclntab, cursor_u64(&header));
    read.value_runs = rest_from(pclntab, cursor_u64(&header));
    read.functions = rest_from(pclntab, cursor_u64(&header));
    if (header.failed || read.function_count >= read.functions.size / DIRECTORY_ENTRY_SIZE)
        return false;
    *table = read;
    return true;
}

/* Only the runtime's module record says where text and function data start. It has no name in a
 * stripped file, but opens with pointers to the table and to the names in it. */
static bool try_module_record(struct go_table *table, const struct elf_file *file,
                              struct cursor record)
{
    enum { HEADER_SIZE = 9 * WORD_SIZE, LARGEST_HEADER = 2 * HEADER_SIZE };
    uint64_t pclntab = word_at(record, 0);
    uint64_t names_offset = word_at(record, 1) - pclntab;
    if (names_offset < HEADER_SIZE || names_offset > LARGEST_HEADER)
        return false;
    /* Until Go 1.26 the later word was a count of text sections, which is no section's address. */
    struct cursor data =
        elf_bytes_from(file, word_at(record, MODULE_FUNCTION_DATA_WORD_SINCE_1_27));
    if (data.failed)
        data = elf_bytes_from(file, word_at(record, MODULE_FUNCTION_DATA_WORD));
    return go_table_init(table, elf_bytes_from(file, pclntab), data,
                         word_at(record, MODULE_TEXT_WORD));
}

static bool find_module_record(struct go_table *table, const struct elf_file *file,
                               struct cursor section)
{
    for (uint64_t offset = 0; offset < section.size; offset += WORD_SIZE)
        if (try_module_record(table, file, rest_from(section, offset)))
            return true;
    return false;
}

bool go_table_load(struct go_table *table, const struct elf_file *file)
{
    if (!elf_file_is_go(file))
        return false;
    GElf_Shdr header;
    /* The record has a section of its own since Go 1.26. */
    if (!elf_section_header(file, ".go.module", &header) &&
        !elf_section_header(file, ".noptrdata", &header))
        return false;
    AUTO_BUFFER section = {0};
    elf_copy_relocated(file, header.sh_addr, &section);
    return find_module_record(table, file, cursor_over(section.data, section.size));
}

/* The directory is sorted, and ends with an entry for the end of the last function. */
static uint64_t entry_of(const struct go_table *table, uint64_t index)
{
    return number_at(table->functions, index * DIRECTORY_ENTRY_SIZE, sizeof(uint32_t));
}

static bool read_function(const struct go_table *table, uint64_t index,
                          struct go_function *function)
{
    struct cursor directory = rest_from(table->functions, index * DIRECTORY_ENTRY_SIZE);
    function->entry = cursor_u32(&directory);
    struct cursor record = rest_from(table->functions, cursor_u32(&directory));
    function->end = cursor_u32(&directory);
    cursor_u32(&record); /* the entry again */
    function->name = cursor_u32(&record);
    cursor_array(&record, 3, sizeof(uint32_t)); /* arguments, deferred calls, frame sizes */
    function->file_runs = cursor_u32(&record);
    function->line_runs = cursor_u32(&record);
    uint64_t runs_count = cursor_u32(&record);
    function->first_file = cursor_u32(&record);
    function->start_line = cursor_u32(&record);
    cursor_bytes(&record, 3); /* kind, flags, padding */
    uint64_t data_count = cursor_u8(&record);
    struct cursor runs = cursor_slice(&record, runs_count * sizeof(uint32_t));
    struct cursor data = cursor_slice(&record, data_count * sizeof(uint32_t));
    function->inline_runs =
        (uint32_t)number_at(runs, INLINE_INDEX_RUNS * sizeof(uint32_t), sizeof(uint32_t));
    function->inline_tree =
        rest_from(table->function_data,
                  number_at(data, INLINE_TREE_DATA * sizeof(uint32_t), sizeof(uint32_t)));
    return !record.failed;
}

static bool find_function(const struct go_table *table, uint64_t text_offset,
                          struct go_function *function)
{
    if (text_offset < entry_of(table, 0) || text_offset >= entry_of(table, table->function_count))
        return false;
    uint64_t low = 0;
    for (uint64_t high = table->function_count; high - low > 1;) {
        uint64_t middle = low + (high - low) / 2;
        if (entry_of(table, middle) <= text_offset)
            low = middle;
        else
            high = middle;
    }
    return read_function(table, low, function);
}

/* Runs are pairs of a change in value, zigzag-coded, and a length. Returns -1 where none applies.
 */
static int32_t value_at(const struct go_table *table, uint32_t runs_offset, uint64_t code_offset)
{
    struct cursor runs = rest_from(table->value_runs, runs_offset);
    uint32_t value = UINT32_MAX;
    uint64_t end = 0;
    for (int count = 0; runs_offset && count < MAX_RUNS; count++) {
        uint32_t change = (uint32_t)cursor_varint(&runs);
        if (!change && count)
            break;
        value += (change >> 1) ^ -(change & 1);
        end += cursor_varint(&runs) * table->instruction_size;
        if (code_offset < end)
            return (int32_t)value;
    }
    return -1;
}

static struct source_frame locate(const struct go_table *table, const struct go_function *function,
                                  uint64_t code_offset)
{
    int32_t file = value_at(table, function->file_runs, code_offset);
    int32_t line = value_at(table, function->line_runs, code_offset);
    if (file < 0 || line < 0)
        return (struct source_frame){0};
    uint64_t slot = ((uint64_t)function->first_file + (uint64_t)file) * sizeof(uint32_t);
    uint64_t file_name = number_at(table->unit_files, slot, sizeof(uint32_t));
    return (struct source_frame){NULL, text_at(table->file_names, file_name), (uint32_t)line};
}

/* Appends the inlined calls and moves `code_offset` out to the last one's call site. Fails on a
 * tree that makes no sense, as it would if a later Go moved the module record's fields. */
static bool add_inlined_calls(const struct go_table *table, const struct go_function *function,
                              uint64_t *code_offset, struct source_frames *frames)
{
    int32_t callee = INT32_MAX;
    for (int depth = 0; depth < MAX_INLINE_DEPTH; depth++) {
        int32_t index = value_at(table, function->inline_runs, *code_offset);
        if (index < 0)
            return true;
        struct cursor call = rest_from(function->inline_tree, (uint64_t)index * INLINED_CALL_SIZE);
        struct source_frame frame = locate(table, function, *code_offset);
        uint32_t kind_and_padding = cursor_u32(&call);
        frame.name = text_at(table->names, cursor_u32(&call));
        *code_offset = cursor_u32(&call);
        frame.start_line = cursor_u32(&call);
        if (call.failed || !frame.name || kind_and_padding > UINT8_MAX || index >= callee)
            return false;
        array_push(frames, frame);
        callee = index;
    }
    return false;
}

struct range go_table_range(const struct go_table *table, uint64_t elf_address)
{
    struct go_function function;
    if (!find_function(table, elf_address - table->text_start, &function))
        return (struct range){0};
    return (struct range){table->text_start + function.entry, table->text_start + function.end};
}

void go_table_find(const struct go_table *table, uint64_t elf_address, struct source_frames *frames)
{
    struct go_function function;
    uint64_t text_offset = elf_address - table->text_start;
    if (!find_function(table, text_offset, &function) || !text_at(table->names, function.name))
        return;
    size_t count = frames->count;
    uint64_t code_offset = text_offset - function.entry;
    struct source_frame frame = {0};
    if (add_inlined_calls(table, &function, &code_offset, frames))
        frame = locate(table, &function, code_offset);
    else
        frames->count = count;
    frame.name = text_at(table->names, function.name);
    frame.start_line = function.start_line;
    array_push(frames, frame);
}
