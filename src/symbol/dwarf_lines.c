#include "symbol/dwarf_lines.h"

#include <dwarf.h>

#include "base/id_map.h"
#include "base/string_table.h"
#include "symbol/dwarf_tree.h"

enum { MAX_ROWS_LEFT_IN_LIBDW = 200000 };
#define NO_FILE UINT32_MAX

/* It holds until the next row. */
struct line_row {
    uint64_t address;
    uint32_t file; /* NO_FILE in a gap between sequences */
    uint32_t line;
};

struct line_table {
    ARRAY(struct line_row) rows;
    ARRAY(const char *) files;
};

struct dwarf_lines {
    Dwarf *decoder;
    size_t decoded_rows;
    struct id_map tables; /* by the unit's offset */
    struct string_table paths;
};

struct dwarf_lines *dwarf_lines_create(void)
{
    struct dwarf_lines *lines = xcalloc(1, sizeof *lines);
    string_table_init(&lines->paths);
    return lines;
}

void dwarf_lines_destroy(struct dwarf_lines *lines)
{
    if (!lines)
        return;
    for (size_t i = 0; i < lines->tables.capacity; i++) {
        AUTO_FREE struct line_table *table = lines->tables.slots[i].value;
        if (table) {
            free(table->rows.items);
            free(table->files.items);
        }
    }
    id_map_deinit(&lines->tables);
    string_table_deinit(&lines->paths);
    dwarf_end(lines->decoder);
    free(lines);
}

static const char *keep_path(struct dwarf_lines *lines, const char *directory, const char *file)
{
    if (!file || !strcmp(file, "???")) /* libdw's word for file 0 before DWARF 5 */
        return NULL;
    bool is_relative = file[0] != '/' && directory && directory[0] == '/';
    AUTO_FREE char *joined = is_relative ? xasprintf("%s/%s", directory, file) : NULL;
    const char *path = joined ?: file;
    string_id id = string_table_intern(&lines->paths, path, strnlen(path, PATH_MAX));
    return string_table_text(&lines->paths, id);
}

static void copy_files(struct dwarf_lines *lines, Dwarf_Die *unit, struct line_table *table)
{
    Dwarf_Files *files;
    size_t count;
    if (dwarf_getsrcfiles(unit, &files, &count))
        return;
    const char *directory = die_text(unit, DW_AT_comp_dir);
    for (size_t i = 0; i < count; i++)
        array_push(&table->files, keep_path(lines, directory, dwarf_filesrc(files, i, NULL, NULL)));
}

static struct line_row read_row(Dwarf_Line *line)
{
    struct line_row row = {.file = NO_FILE};
    bool ends_sequence = true;
    Dwarf_Files *files;
    size_t file;
    int number;
    dwarf_lineaddr(line, &row.address);
    dwarf_lineendsequence(line, &ends_sequence);
    if (!ends_sequence && !dwarf_line_file(line, &files, &file) && !dwarf_lineno(line, &number))
        return (struct line_row){row.address, (uint32_t)file, (uint32_t)number};
    return row;
}

static void add_row(struct line_table *table, struct line_row row)
{
    /* Of several rows at one address, the last describes the instruction. */
    if (table->rows.count && table->rows.items[table->rows.count - 1].address == row.address)
        table->rows.count--;
    const struct line_row *last =
        table->rows.count ? &table->rows.items[table->rows.count - 1] : NULL;
    if (!last || last->file != row.file || last->line != row.line)
        array_push(&table->rows, row);
}

static Dwarf *open_again(Dwarf *dwarf)
{
    Dwarf *copy = dwarf_begin_elf(dwarf_getelf(dwarf), DWARF_C_READ, NULL);
    if (copy)
        dwarf_setalt(copy, dwarf_getalt(dwarf));
    return copy;
}

static void copy_table(struct dwarf_lines *lines, Dwarf_Die *root, struct line_table *table)
{
    Dwarf_Die unit;
    Dwarf_Lines *rows;
    size_t count;
    if (!lines->decoder)
        lines->decoder = open_again(dwarf_cu_getdwarf(root->cu));
    if (!dwarf_offdie(lines->decoder, dwarf_dieoffset(root), &unit) ||
        dwarf_getsrclines(&unit, &rows, &count))
        return;
    for (size_t i = 0; i < count; i++)
        add_row(table, read_row(dwarf_onesrcline(rows, i)));
    copy_files(lines, &unit, table);
    lines->decoded_rows += count;
    if (lines->decoded_rows > MAX_ROWS_LEFT_IN_LIBDW) {
        dwarf_end(TAKE(lines->decoder));
        lines->decoded_rows = 0;
    }
}

const struct line_table *dwarf_lines_table(struct dwarf_lines *lines, Dwarf_Die *root)
{
    struct line_table *table = id_map_get(&lines->tables, dwarf_dieoffset(root));
    if (!table) {
        table = xcalloc(1, sizeof *table);
        id_map_put(&lines->tables, dwarf_dieoffset(root), table);
        copy_table(lines, root, table);
    }
    return table;
}

void line_table_locate(const struct line_table *table, uint64_t elf_address,
                       struct source_frame *frame)
{
    size_t count = ARRAY_COUNT_UP_TO(&table->rows, address, elf_address);
    if (count) {
        frame->file = line_table_file(table, table->rows.items[count - 1].file);
        frame->line = table->rows.items[count - 1].line;
    }
}

const char *line_table_file(const struct line_table *table, uint64_t number)
{
    return number < table->files.count ? table->files.items[number] : NULL;
}
