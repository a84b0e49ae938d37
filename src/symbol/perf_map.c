#include "symbol/perf_map.h"

#include <ctype.h>

#include "base/demangle.h"
#include "base/text.h"
#include "symbol/jit_name.h"

enum {
    BLOCK_SIZE = 256,
    MAX_CODE_SIZE = 16 << 20,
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

void perf_map_drop_entries(struct perf_map *map)
{
    id_map_deinit(&map->blocks);
    arena_deinit(&map->arena);
    if (!map->unfinished_line.size)
        buffer_deinit(&map->unfinished_line);
}

void perf_map_deinit(struct perf_map *map)
{
    perf_map_drop_entries(map);
    buffer_deinit(&map->unfinished_line);
    *map = (struct perf_map){0};
}

static struct source_frame read_name(struct arena *arena, char *text)
{
    AUTO_BUFFER name = {0};
    struct source_frame frame = jit_name_read(text, &name);
    frame.name = arena_copy_text(arena, buffer_text(&name), name.size);
    if (frame.file)
        frame.file = arena_copy_text(arena, frame.file, strlen(frame.file));
    return frame;
}

static bool is_wanted(const struct perf_map *map, uint64_t start, uint64_t size)
{
    if (!map->wanted)
        return true;
    size_t count = ARRAY_COUNT_UP_TO(map->wanted, start, start + size - 1);
    return count && map->wanted->items[count - 1].start >= start;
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
    if (text_starts_with(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    uint64_t start;
    uint64_t size;
    if (!read_number(&line, &start) || !read_number(&line, &size) || !size ||
        size > MAX_CODE_SIZE || start + size < start || !is_wanted(map, start, size))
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

uint64_t perf_map_memory(const struct perf_map *map)
{
    return map->arena.bytes + map->blocks.capacity * sizeof *map->blocks.slots +
           map->unfinished_line.capacity;
}

void perf_map_add_text(struct perf_map *map, const char *text, size_t size)
{
    struct buffer *line = &map->unfinished_line;
    while (size) {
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
