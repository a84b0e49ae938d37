#include "track/interpreted_frames.h"

#include "base/string_table.h"

struct entry {
    string_id name, file;
    uint32_t line, start_line;
    uint64_t is_library;
    /* The key ends here. */
    struct interpreted_frame *copy;
};

struct interpreted_frame_set {
    struct string_table strings;
    TABLE(struct entry) entries;
    struct arena copies;
};

struct interpreted_frame_set *interpreted_frame_set_create(void)
{
    struct interpreted_frame_set *set = xcalloc(1, sizeof *set);
    string_table_init(&set->strings);
    return set;
}

void interpreted_frame_set_destroy(struct interpreted_frame_set *set)
{
    if (!set)
        return;
    string_table_deinit(&set->strings);
    table_deinit(&set->entries);
    arena_deinit(&set->copies);
    free(set);
}

const struct interpreted_frame *interpreted_frame_set_intern(struct interpreted_frame_set *set,
                                                             const struct interpreted_frame *frame)
{
    const struct entry key = {
        .name = string_table_intern(&set->strings, frame->name, strlen(frame->name)),
        .file = string_table_intern(&set->strings, frame->file, strlen(frame->file)),
        .line = frame->line,
        .start_line = frame->start_line,
        .is_library = frame->is_library,
    };
    uint32_t id = table_intern(&set->entries, &key, offsetof(struct entry, copy));
    struct entry *entry = &set->entries.items[id];
    if (!entry->copy) {
        entry->copy = arena_allocate(&set->copies, sizeof *entry->copy);
        *entry->copy = *frame;
        entry->copy->name = string_table_text(&set->strings, key.name);
        entry->copy->file = string_table_text(&set->strings, key.file);
        entry->copy->stack_address = 0;
    }
    return entry->copy;
}

size_t interpreted_frame_set_size(const struct interpreted_frame_set *set)
{
    return set ? set->strings.arena.bytes + set->copies.bytes : 0;
}
