#include "python/code.h"

#include <sys/stat.h>
#include <unistr.h>

#include "base/file.h"
#include "base/text.h"
#include "python/line_table.h"
#include "python/names.h"

enum { LONGEST_TEXT = 4096, LARGEST_LINE_TABLE = 4 << 20, LARGEST_CACHE = 16 << 20 };
enum { LARGEST_SOURCE = 4 << 20 };
enum { FIRST_WITH_QUALIFIED_NAMES = 11, FIRST_TO_NUMBER_CODE = 12 }; /* minor versions */
enum { INSTRUCTION_SIZE = 2, LONGEST_UTF8 = 4, REPLACEMENT_CHARACTER = 0xfffd };
enum { FIRST_ESCAPED_BYTE = 0xdc80, LAST_ESCAPED_BYTE = 0xdcff };

struct code {
    uint8_t header[LARGEST_CODE_HEADER]; /* without the reference count */
    uint64_t read_at;                    /* the cache's `stop_count` */
    struct buffer name, file, line_table;
    uint32_t first_line;
    bool is_library;

    /* The last answer: most frames of a deep stack do not move between stops. */
    bool has_line;
    uint64_t position;
    uint32_t line;
};

static size_t size_of(const struct code *code)
{
    return sizeof *code + code->name.capacity + code->file.capacity + code->line_table.capacity;
}

static void clear(struct code_cache *cache)
{
    for (size_t i = 0; i < cache->by_address.capacity; i++) {
        struct code *code = cache->by_address.slots[i].value;
        if (!code)
            continue;
        buffer_deinit(&code->name);
        buffer_deinit(&code->file);
        buffer_deinit(&code->line_table);
        free(code);
    }
    id_map_deinit(&cache->by_address);
    array_for_each (scopes, &cache->scopes)
        scopes_deinit(scopes);
    free(cache->scopes.items);
    string_table_deinit(&cache->source_paths);
    *cache =
        (struct code_cache){cache->layout, cache->directory, cache->code_type, cache->stop_count};
}

void code_cache_deinit(struct code_cache *cache)
{
    clear(cache);
    free(cache->directory);
}

void code_cache_begin(struct code_cache *cache)
{
    cache->stop_count++;
    if (cache->bytes > LARGEST_CACHE / 2)
        clear(cache);
}

static void append_character(struct buffer *out, uint32_t character)
{
    /* That is how Python keeps the bytes of a file name that is not UTF-8. */
    if (character >= FIRST_ESCAPED_BYTE && character <= LAST_ESCAPED_BYTE) {
        buffer_append_byte(out, (char)character);
        return;
    }
    uint8_t *room = (uint8_t *)buffer_reserve(out, LONGEST_UTF8);
    int size = character ? u8_uctomb(room, character, LONGEST_UTF8) : -1;
    out->size += (size_t)(size > 0 ? size : u8_uctomb(room, REPLACEMENT_CHARACTER, LONGEST_UTF8));
}

/* A longer text than LONGEST_TEXT is cut. */
static bool append_string(struct buffer *out, struct heap *heap, const struct python_layout *layout,
                          uint64_t address)
{
    uint64_t length = heap_word(heap, address + STRING_LENGTH);
    uint64_t state = heap_number(heap, address + STRING_STATE, 1);
    size_t width = state >> 2 & 7;
    bool is_compact = state & 0x20, is_ascii = state & 0x40;
    if (heap->failed || !powerof2(width) || !width || length > INT32_MAX)
        return false;
    /* An instance of a subclass of str, such as a path, points to its characters instead. */
    uint64_t data = address + (is_ascii ? layout->string.ascii_data : layout->string.other_data);
    if (!is_compact)
        data = heap_word(heap, address + layout->string.other_data);
    length = MIN(length, LONGEST_TEXT);
    if (is_ascii) {
        char *text = buffer_reserve(out, length);
        heap_read(heap, data, text, length);
        out->size += length;
        return !memchr(text, '\0', length);
    }
    for (size_t i = 0; i < length; i++)
        append_character(out, (uint32_t)heap_number(heap, data + i * width, width));
    return !heap->failed;
}

static void make_absolute(struct buffer *file, const char *directory)
{
    if (directory && file->size && !strchr("/<", *file->data)) {
        AUTO_FREE char *relative = buffer_take_text(file);
        buffer_printf(file, "%s/%s", directory, relative);
    }
    for (char *dot; (dot = strstr(buffer_text(file), "/./")); file->size -= 2)
        memmove(dot, dot + 2, strlen(dot + 2));
}

/* As the process sees the file. One that cannot be read defines nothing. */
static struct scopes read_scopes(pid_t tid, const char *file)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/root%s", tid, file);
    struct stat status;
    if (*file != '/' || stat(path, &status) || !S_ISREG(status.st_mode))
        return (struct scopes){0};
    AUTO_BUFFER source = {0};
    error_destroy(file_read(path, LARGEST_SOURCE, &source));
    return scopes_parse(buffer_text(&source));
}

static const struct scopes *scopes_of(struct code_cache *cache, pid_t tid, const char *file)
{
    if (!cache->scopes.count) {
        string_table_init(&cache->source_paths);
        array_push(&cache->scopes, {0}); /* for the empty string */
    }
    string_id id = string_table_intern(&cache->source_paths, file, strlen(file));
    if (id == cache->scopes.count) {
        const struct scopes scopes = read_scopes(tid, file);
        array_push(&cache->scopes, scopes);
        cache->bytes += strlen(file) + sizeof scopes + scopes.names.capacity +
                        scopes.by_line.capacity * sizeof(struct definition);
    }
    return &cache->scopes.items[id];
}

/* Such as bin/pytest, which pip wrote beside the environment's interpreter. */
static bool is_installed_script(pid_t tid, const char *file)
{
    AUTO_FREE char *folder = xstrndup(file, (size_t)(path_base_name(file) - file));
    if (!text_ends_with(folder, "/bin/"))
        return false;
    AUTO_FREE char *interpreter = xasprintf("/proc/%d/root%spython3", tid, folder);
    return text_ends_with_any(folder, TEXTS("/.local/bin/", "/usr/local/bin/")) ||
           !lstat(interpreter, &(struct stat){0});
}

static bool read_code(struct code_cache *cache, struct heap *heap, uint64_t address,
                      struct code *code)
{
    const struct python_layout *layout = cache->layout;
    code->name.size = code->file.size = code->line_table.size = 0;
    code->has_line = false;
    code->first_line = (uint32_t)heap_number(heap, address + layout->code.first_line, 4);
    AUTO_BUFFER name = {0};
    if (!append_string(&name, heap, layout, heap_word(heap, address + layout->code.name)) ||
        !append_string(&code->file, heap, layout, heap_word(heap, address + layout->code.file)))
        return false;
    /* From 3.13 a frame of this name and file stands between a caller and each __init__. */
    bool is_shim = !strcmp(buffer_text(&code->file), "__init__");
    make_absolute(&code->file, cache->directory);
    buffer_append_text(&code->name, PYTHON_PREFIX);
    if (layout->minor_version < FIRST_WITH_QUALIFIED_NAMES)
        scopes_append_qualified_name(scopes_of(cache, heap->tid, buffer_text(&code->file)),
                                     buffer_text(&name), code->first_line, &code->name);
    else
        buffer_append(&code->name, name.data, name.size);
    code->name.size = is_shim ? 0 : MIN(code->name.size, LONGEST_TEXT * LONGEST_UTF8);
    code->is_library = python_is_library_path(buffer_text(&code->file)) ||
                       is_installed_script(heap->tid, buffer_text(&code->file));

    uint64_t table = heap_word(heap, address + layout->code.line_table);
    uint64_t size = heap_word(heap, table + BYTES_SIZE);
    if (size > LARGEST_LINE_TABLE)
        return false;
    heap_read(heap, table + BYTES_DATA, buffer_reserve(&code->line_table, size), size);
    code->line_table.size = size;
    return !heap->failed;
}

static bool is_code_object(struct code_cache *cache, struct heap *heap, uint64_t address)
{
    uint64_t type = heap_word(heap, address + OBJECT_TYPE);
    if (!cache->code_type) {
        char name[sizeof "code"];
        heap_read(heap, heap_word(heap, type + TYPE_NAME), name, sizeof name);
        if (!memcmp(name, "code", sizeof name))
            cache->code_type = type;
    }
    return type && type == cache->code_type;
}

/* When code is freed, other code takes its address. Generated code may then have the very same
 * header, unless that holds a serial number. Without one, only the code of libraries is taken to be
 * what it was at an earlier stop. */
static struct code *find_code(struct code_cache *cache, struct heap *heap, uint64_t address)
{
    struct code *code = id_map_get(&cache->by_address, address);
    if (code && code->read_at == cache->stop_count)
        return code;
    if (!is_code_object(cache, heap, address) || cache->bytes > LARGEST_CACHE)
        return NULL;
    uint8_t header[LARGEST_CODE_HEADER] = {0};
    heap_read(heap, address, header, cache->layout->code.header_size);
    memset(header, 0, OBJECT_TYPE);
    if (!code) {
        code = xcalloc(1, sizeof *code);
        id_map_put(&cache->by_address, address, code);
        cache->bytes += size_of(code);
    }
    bool header_tells = code->is_library || cache->layout->minor_version >= FIRST_TO_NUMBER_CODE;
    if (!code->read_at || !header_tells || memcmp(header, code->header, sizeof header) != 0) {
        memcpy(code->header, header, sizeof header);
        code->read_at = 0;
        cache->bytes -= size_of(code);
        bool is_sound = read_code(cache, heap, address, code);
        cache->bytes += size_of(code);
        if (!is_sound)
            return NULL;
    }
    code->read_at = cache->stop_count;
    return code;
}

static int64_t instruction_at(const struct python_layout *layout, uint64_t address,
                              uint64_t position)
{
    if (layout->minor_version == 10)
        return (int32_t)position;
    return (int64_t)(position - address - layout->code.header_size) / INSTRUCTION_SIZE;
}

bool code_cache_describe(struct code_cache *cache, struct heap *heap, uint64_t address,
                         uint64_t position, struct interpreted_frame *frame)
{
    struct code *code = find_code(cache, heap, address);
    if (!code)
        return false;
    if (!code->has_line || code->position != position) {
        code->position = position;
        code->has_line = line_table_find(
            cache->layout->minor_version, cursor_over(code->line_table.data, code->line_table.size),
            code->first_line, instruction_at(cache->layout, address, position), &code->line);
    }
    *frame = (struct interpreted_frame){
        .name = code->name.size ? buffer_text(&code->name) : NULL,
        .file = buffer_text(&code->file),
        .line = code->line,
        .start_line = code->first_line,
        .is_library = code->is_library,
    };
    return code->has_line || !frame->name;
}
