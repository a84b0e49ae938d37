#include "unwind/tables.h"

#include <dwarf.h>
#include <malloc.h>

#include "unwind/eh_frame.h"
#include "unwind/row.h"

enum table_source { EH_FRAME, DEBUG_FRAME, SEPARATE_DEBUG_FRAME, SOURCE_COUNT };

enum {
    HANDLE_BYTES = 32 << 10, /* libelf's and libdw's own state for one file */
    LARGEST_ROW = 64 << 10,
};

#define DEBUG_FRAME_REGION (1U << 31)

struct table {
    Elf *elf;
    Dwarf *dwarf; /* owns `cfi`, where there is one */
    Dwarf_CFI *cfi;
    bool is_damaged;
};

struct unwind_tables {
    const struct image *image;
    enum runtime runtime;
    struct table tables[SOURCE_COUNT];
    size_t loaded_count, bytes;
    struct eh_frame eh_frame;
};

static void table_deinit(struct table *table)
{
    if (table->dwarf)
        dwarf_end(table->dwarf);
    else if (table->cfi)
        dwarf_cfi_end(table->cfi);
    elf_end(table->elf);
    *table = (struct table){0};
}

/* libdw would read and decompress every debug section that it sees. */
static void hide_other_sections(Elf *elf, Elf_Scn *kept)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (section != kept && gelf_getshdr(section, &header) && header.sh_type != SHT_STRTAB) {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
        }
    }
}

static Elf_Scn *read_debug_frame(const struct elf_file *file, struct table *table)
{
    Elf_Scn *section = elf_file_section(file, ".debug_frame");
    if (!section)
        section = elf_file_section(file, ".zdebug_frame");
    if (!section)
        return NULL;
    hide_other_sections(file->elf, section);
    table->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    table->cfi = dwarf_getcfi(table->dwarf);
    return section;
}

static Elf_Scn *read_eh_frame(const struct elf_file *file, struct table *table)
{
    Elf_Scn *section = elf_file_section(file, ".eh_frame");
    /* Otherwise libdw reads the whole file, and libelf then leaks the sections it had read. */
    if (section || !elf_nextscn(file->elf, NULL))
        table->cfi = dwarf_getcfi_elf(file->elf);
    return section;
}

static enum runtime find_runtime(const struct elf_file *file)
{
    if (elf_file_is_go(file) || elf_file_section(file, ".note.go.buildid"))
        return RUNTIME_GO;
    return elf_file_section(file, ".PyRuntime") ? RUNTIME_PYTHON : RUNTIME_NONE;
}

static void load_next_table(struct unwind_tables *tables)
{
    enum table_source source = tables->loaded_count++;
    AUTO_ELF_FILE file = source == SEPARATE_DEBUG_FRAME
                             ? image_open_debug_file(tables->image, ELF_COPIED)
                             : image_open(tables->image, ELF_COPIED);
    if (source == EH_FRAME)
        tables->runtime = find_runtime(&file);

    struct table *table = &tables->tables[source];
    Elf_Scn *section =
        source == EH_FRAME ? read_eh_frame(&file, table) : read_debug_frame(&file, table);
    if (!table->cfi || !elf_file_is_intact(&file)) {
        table_deinit(table);
        return;
    }
    if (source == EH_FRAME)
        tables->eh_frame = eh_frame_read(&file);
    const Elf_Data *data = elf_getdata(section, NULL);
    tables->bytes += HANDLE_BYTES + (data ? data->d_size : file.version.size);
    elf_cntl(file.elf, ELF_C_FDDONE);
    close(file.fd);
    table->elf = TAKE(file.elf);
}

struct unwind_tables *unwind_tables_create(const struct image *image)
{
    struct unwind_tables *tables = xcalloc(1, sizeof *tables);
    tables->image = image;
    tables->bytes = sizeof *tables;
    load_next_table(tables);
    return tables;
}

void unwind_tables_destroy(struct unwind_tables *tables)
{
    for (size_t i = 0; tables && i < SOURCE_COUNT; i++)
        table_deinit(&tables->tables[i]);
    free(tables);
}

static Dwarf_Frame *table_row(struct table *table, uint64_t elf_address)
{
    AUTO_FREE Dwarf_Frame *row = NULL;
    if (!table->cfi || table->is_damaged || dwarf_cfi_addrframe(table->cfi, elf_address, &row))
        return NULL;
    /* libdw makes room for any register number, be it gigabytes for each lookup. */
    table->is_damaged = malloc_usable_size(row) > LARGEST_ROW;
    return table->is_damaged ? NULL : TAKE(row);
}

Dwarf_Frame *unwind_tables_row(struct unwind_tables *tables, uint64_t elf_address, uint32_t *region)
{
    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        if (i == tables->loaded_count)
            load_next_table(tables);
        Dwarf_Frame *row = table_row(&tables->tables[i], elf_address);
        if (!row)
            continue;
        Dwarf_Addr row_end;
        dwarf_frame_info(row, NULL, &row_end, NULL);
        bool is_listed = i == EH_FRAME && tables->eh_frame.index.size;
        *region = is_listed ? eh_frame_find_function(&tables->eh_frame, elf_address)
                            : row_end % DEBUG_FRAME_REGION;
        *region |= i == EH_FRAME ? 0 : DEBUG_FRAME_REGION;
        return row;
    }
    return NULL;
}

bool unwind_tables_rule(struct unwind_tables *tables, const struct architecture *architecture,
                        uint64_t elf_address, struct rule *rule)
{
    if (eh_frame_find_rule(&tables->eh_frame, architecture, elf_address, rule))
        return true;
    uint32_t region = 0;
    AUTO_FREE Dwarf_Frame *row = unwind_tables_row(tables, elf_address, &region);
    *rule = row ? row_reduce(architecture, row) : (struct rule){.kind = RULE_NONE};
    rule->region = region;
    return row;
}

enum runtime unwind_tables_runtime(const struct unwind_tables *tables, uint32_t region)
{
    /* What `.eh_frame` covers in a Go program is its C code. */
    bool is_c = region && !(region & DEBUG_FRAME_REGION);
    return tables->runtime == RUNTIME_GO && is_c ? RUNTIME_NONE : tables->runtime;
}

size_t unwind_tables_bytes(const struct unwind_tables *tables)
{
    return tables->bytes;
}
