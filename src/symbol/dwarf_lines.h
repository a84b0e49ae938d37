/* Files and lines of addresses. libdw keeps every line table that it has decoded, at about 60 bytes
 * a row, so each is copied into a smaller form through a handle that is dropped now and then. */
#ifndef FLAME_SYMBOL_DWARF_LINES_H
#define FLAME_SYMBOL_DWARF_LINES_H

#include <elfutils/libdw.h>

#include "symbol/source_frame.h"

struct dwarf_lines;
/* One unit's table. It lives as long as its `dwarf_lines`, and so do the paths. */
struct line_table;

struct dwarf_lines *dwarf_lines_create(void);
void dwarf_lines_destroy(struct dwarf_lines *lines);

/* The table of the unit with this root, always of the same file; an empty one if it has none. */
const struct line_table *dwarf_lines_table(struct dwarf_lines *lines, Dwarf_Die *root);

/* Sets the frame's file and line, where the table has the address. */
void line_table_locate(const struct line_table *table, uint64_t elf_address,
                       struct source_frame *frame);
/* The path for a file number such as DW_AT_call_file's, or null. */
const char *line_table_file(const struct line_table *table, uint64_t number);

#endif
