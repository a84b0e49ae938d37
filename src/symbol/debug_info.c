#include "symbol/debug_info.h"

#include <dwarf.h>

#include "base/clock.h"
#include "symbol/dwarf_file.h"
#include "symbol/dwarf_lines.h"
#include "symbol/dwarf_names.h"

struct debug_info {
    struct dwarf_file file;
    struct dwarf_lines *lines;
    struct dwarf_names names;
    struct range_map units; /* to offsets of root entries */

    /* While `units` is being filled. */
    enum { UNITS_UNREAD, UNITS_LISTED, UNITS_COMPLETE } progress;
    struct id_map listed_units; /* those that .debug_aranges has */
    Dwarf_CU *last_unit;
};

struct debug_info *debug_info_create(struct elf_file source)
{
    struct debug_info *info = xcalloc(1, sizeof *info);
    info->lines = dwarf_lines_create();
    dwarf_file_init(&info->file, source);
    return info;
}

void debug_info_destroy(struct debug_info *info)
{
    if (!info)
        return;
    id_map_deinit(&info->listed_units);
    range_map_deinit(&info->units);
    dwarf_names_deinit(&info->names);
    dwarf_lines_destroy(info->lines);
    dwarf_file_deinit(&info->file);
    free(info);
}

static void add_listed_units(struct debug_info *info)
{
    Dwarf_Aranges *list;
    size_t count;
    if (dwarf_getaranges(info->file.dwarf, &list, &count))
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Word size;
        Dwarf_Off unit;
        if (!dwarf_getarangeinfo(dwarf_onearange(list, i), &start, &size, &unit) && start) {
            range_map_add(&info->units, start, start + size, unit);
            id_map_put(&info->listed_units, unit, info);
        }
    }
}

/* clang and Go write no .debug_aranges, and one program can mix their units with GCC's. */
static bool index_units(struct debug_info *info, uint64_t deadline)
{
    if (info->progress == UNITS_UNREAD) {
        add_listed_units(info);
        info->progress = UNITS_LISTED;
    }
    while (info->progress != UNITS_COMPLETE) {
        Dwarf_Die root;
        if (clock_now() >= deadline)
            return false;
        if (dwarf_get_units(info->file.dwarf, info->last_unit, &info->last_unit, NULL, NULL, &root,
                            NULL))
            info->progress = UNITS_COMPLETE;
        else if (root.addr && !id_map_get(&info->listed_units, dwarf_dieoffset(&root)))
            die_add_ranges(&root, dwarf_dieoffset(&root), &info->units, &info->names.ranges_read);
    }
    return true;
}

/* Each function's place is where it calls the one before it. */
static void add_frames(struct debug_info *info, const struct line_table *lines, Dwarf_Die *chain,
                       size_t length, struct source_frame place, struct source_frames *frames)
{
    for (size_t i = 0; i < length; i++) {
        place.name = dwarf_names_function(&info->names, &chain[i]);
        place.linkage_name = die_linkage_name(&chain[i]);
        place.start_line = (uint32_t)die_number(&chain[i], DW_AT_decl_line);
        if (place.name || i == length - 1)
            array_push(frames, place);
        place.file = dwarf_hasattr(&chain[i], DW_AT_call_file)
                         ? line_table_file(lines, die_number(&chain[i], DW_AT_call_file))
                         : NULL;
        place.line = (uint32_t)die_number(&chain[i], DW_AT_call_line);
    }
}

enum debug_answer debug_info_find(struct debug_info *info, uint64_t elf_address, uint64_t deadline,
                                  struct source_frames *frames)
{
    if (!dwarf_file_wait(&info->file, deadline) || !index_units(info, deadline))
        return DEBUG_NOT_YET;
    const struct range *unit = range_map_find(&info->units, elf_address);
    Dwarf_Die root;
    if (!unit || !dwarf_offdie(info->file.dwarf, unit->value, &root))
        return DEBUG_ANSWERED;
    Dwarf_Die full_unit = dwarf_file_full_unit(&info->file, &root);
    struct unit_outline *outline = dwarf_names_outline(&info->names, &full_unit);
    if (!unit_outline_read(outline, deadline))
        return DEBUG_NOT_YET;

    const struct line_table *lines = dwarf_lines_table(info->lines, &root);
    struct source_frame place = {0};
    line_table_locate(lines, elf_address, &place);
    Dwarf_Die chain[MAX_INLINE_DEPTH];
    size_t length = unit_outline_find_calls(outline, elf_address, chain, LENGTH_OF(chain));
    if (!length) {
        array_push(frames, place);
        return DEBUG_ANSWERED;
    }
    add_frames(info, lines, chain, length, place, frames);
    return die_linkage_name(&chain[length - 1]) ? DEBUG_LINKAGE_NAME : DEBUG_ANSWERED;
}
