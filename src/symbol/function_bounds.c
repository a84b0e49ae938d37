#include "symbol/function_bounds.h"

#include "symbol/elf_sections.h"

void function_bounds_deinit(struct function_bounds *bounds)
{
    range_map_deinit(&bounds->scanned);
}

/* Reads the next entry. An FDE is its length, the distance back to its CIE, the code's distance
 * from that field, and the code's size. The range is empty for a CIE. */
static struct range read_entry(struct cursor *entries, uint64_t entries_address)
{
    uint64_t address = entries_address + entries->size - cursor_remaining(entries);
    struct cursor entry = cursor_slice(entries, cursor_u32(entries));
    bool is_fde = cursor_u32(&entry);
    uint64_t start = address + 2 * sizeof(uint32_t) + (uint64_t)(int32_t)cursor_u32(&entry);
    int32_t size = (int32_t)cursor_u32(&entry);
    /* Where pointers have eight bytes, this size is the upper half of the distance. */
    return is_fde && size > 0 && !entry.failed ? (struct range){start, start + (uint64_t)size}
                                               : (struct range){0};
}

static void scan(struct function_bounds *bounds, const struct elf_file *file)
{
    GElf_Shdr header;
    const Elf_Data *data = elf_rawdata(elf_file_section(file, ".eh_frame"), NULL);
    if (!data || !elf_section_header(file, ".eh_frame", &header))
        return;
    struct cursor entries = cursor_over(data->d_buf, data->d_size);
    while (cursor_remaining(&entries)) {
        struct range function = read_entry(&entries, header.sh_addr);
        range_map_add(&bounds->scanned, function.start, function.end, 0);
    }
}

static struct range find_in_index(const struct eh_frame *table, uint64_t elf_address)
{
    uint32_t function = eh_frame_find_function(table, elf_address);
    if (!function)
        return (struct range){0};
    struct cursor entries = table->entries;
    cursor_seek(&entries, eh_frame_entry_offset(table, function));
    return read_entry(&entries, table->entries_address);
}

struct range function_bounds_find(struct function_bounds *bounds, const struct elf_file *file,
                                  uint64_t elf_address)
{
    if (!bounds->is_loaded) {
        bounds->is_loaded = true;
        bounds->table = eh_frame_read(file);
        if (!bounds->table.index.size)
            scan(bounds, file);
    }
    const struct range *scanned = range_map_find(&bounds->scanned, elf_address);
    struct range found = scanned ? *scanned : find_in_index(&bounds->table, elf_address);
    return elf_address - found.start < found.end - found.start ? found : (struct range){0};
}
