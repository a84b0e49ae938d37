#include "symbol/perf_map.h"

#include <ctype.h>

#include "base/function_name.h"
#include "base/text.h"
#include "symbol/demangle.h"

enum {
    BLOCK_SIZE = 256,
    MAX_CODE_SIZE = 16 << 20,
    MAX_MEMORY = 128 << 20,
    MAX_ENTRIES_SEARCHED = 1024,
};

struct entry {
    uint64_t start, size;
    struct source_frame frame;
};

/* A block's entries, newest first. */
struct link {
    const struct entry *entry;
    const struct link *older;
};

void perf_map_deinit(struct perf_map *map)
{
    id_map_deinit(&map->blocks);
    arena_deinit(&map->arena);
    buffer_deinit(&map->unfinished_line);
    *map = (struct perf_map){0};
}

/* Cuts ":123" off the end and returns the number, or returns 0. */
static uint32_t take_number(char *text)
{
    char *colon = strrchr(text, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return 0;
    *colon = '\0';
    return (uint32_t)strtoul(colon + 1, NULL, 10);
}

/* V8 writes "JS:*name /path/file.js:12:3". The mark after the colon is the compiler's tier, which
 * would give one function several towers. Older versions have other words for "JS". */
static bool read_v8_name(char *text, struct source_frame *frame, struct buffer *name)
{
    static const char *const kinds[] = {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"};
    size_t kind = 0;
    while (kind < LENGTH_OF(kinds) && !text_starts_with(text, kinds[kind]))
        kind++;
    if (kind == LENGTH_OF(kinds))
        return false;
    char *function = text + strlen(kinds[kind]);
    function += strspn(function, "~^+*'");
    /* Both names ("get size") and paths can hold spaces. */
    char *space = strstr(function, " /") ?: strstr(function, " file:") ?: strrchr(function, ' ');
    if (space) {
        *space = '\0';
        uint32_t last = take_number(space + 1);
        frame->start_line = take_number(space + 1) ?: last;
        frame->file = space + 1;
    }
    buffer_printf(name, "JS:%s", *function ? function : "(anonymous)");
    return true;
}

/* HotSpot writes "long app.Main.run(int, long)". */
static const char *without_java_signature(char *text)
{
    char *space = strchr(text, ' ');
    size_t length = space ? strcspn(space + 1, " (") : 0;
    if (!length || space[1 + length] != '(' || !text_ends_with(text, ")") ||
        memchr(text, ':', (size_t)(space - text)))
        return text;
    return function_name_tidy(space + 1);
}

static struct source_frame read_name(struct arena *arena, char *text)
{
    AUTO_BUFFER name = {0};
    struct source_frame frame = {0};
    if (text_starts_with(text, "RegExp")) /* the pattern is the program's data */
        text[strcspn(text, ":")] = '\0';
    if (!read_v8_name(text, &frame, &name) && !(text[0] == '_' && demangle(text, &name))) {
        name.size = 0;
        buffer_append_text(&name, without_java_signature(text));
    }
    frame.name = arena_copy_text(arena, buffer_text(&name), name.size);
    if (frame.file)
        frame.file = arena_copy_text(arena, frame.file, strlen(frame.file));
    return frame;
}

static bool read_number(char **text, uint64_t *number)
{
    *text += strspn(*text, " \t");
    if (!isxdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, text, 16);
    return isblank((unsigned char)**text);
}

static void add_line(struct perf_map *map, char *line)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (text_starts_with(line, byte_order_mark))
        line += strlen(byte_order_mark);
    uint64_t start;
    uint64_t size;
    if (!read_number(&line, &start) || !read_number(&line, &size) || !size ||
        size > MAX_CODE_SIZE || start + size < start)
        return;
    line += strspn(line, " \t");
    for (char *end = strchr(line, '\0'); end > line && isspace((unsigned char)end[-1]); end--)
        end[-1] = '\0';
    if (!*line)
        return;

    struct entry *entry = arena_allocate(&map->arena, sizeof *entry);
    *entry = (struct entry){start, size, read_name(&map->arena, line)};
    for (uint64_t block = start / BLOCK_SIZE; block <= (start + size - 1) / BLOCK_SIZE; block++) {
        struct link *link = arena_allocate(&map->arena, sizeof *link);
        link->entry = entry;
        link->older = id_map_put(&map->blocks, block, link);
    }
}

static bool is_full(const struct perf_map *map)
{
    return map->arena.bytes + map->blocks.capacity * sizeof *map->blocks.slots > MAX_MEMORY;
}

void perf_map_add_text(struct perf_map *map, const char *text, size_t size)
{
    struct buffer *line = &map->unfinished_line;
    while (size) {
        /* Old entries give way, since they would hide the new ones at their addresses. */
        if (is_full(map)) {
            id_map_deinit(&map->blocks);
            arena_deinit(&map->arena);
        }
        const char *end = memchr(text, '\n', size);
        size_t length = end ? (size_t)(end - text) : size;
        buffer_append(line, text, MIN(length, MAX_NAME_LENGTH - line->size));
        if (!end)
            return;
        add_line(map, buffer_text(line));
        line->size = 0;
        text = end + 1;
        size -= length + 1;
    }
}

const struct source_frame *perf_map_find(const struct perf_map *map, uint64_t runtime_address,
                                         enum reused_address reused)
{
    const struct source_frame *latest = NULL;
    const struct link *link = id_map_get(&map->blocks, runtime_address / BLOCK_SIZE);
    for (int searched = 0; link && searched < MAX_ENTRIES_SEARCHED; searched++) {
        const struct entry *entry = link->entry;
        link = link->older;
        if (runtime_address - entry->start >= entry->size)
            continue;
        if (reused == REUSED_TAKE_LATEST)
            return &entry->frame;
        if (latest && strcmp(latest->name, entry->frame.name) != 0)
            return NULL;
        latest = latest ?: &entry->frame;
    }
    return latest;
}
