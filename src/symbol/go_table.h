/* Functions, inlined calls and lines from the table that Go's runtime keeps for its own tracebacks
 * (`pclntab`, Go 1.20 and later). Stripping leaves it in place. A zeroed table is empty, and a
 * table borrows its bytes. */
#ifndef FLAME_SYMBOL_GO_TABLE_H
#define FLAME_SYMBOL_GO_TABLE_H

#include "base/cursor.h"
#include "image/elf_file.h"
#include "symbol/range_map.h"
#include "symbol/source_frame.h"

struct go_table {
    uint64_t text_start; /* the ELF address that the table's offsets count from */
    uint64_t function_count;
    uint8_t instruction_size;
    struct cursor names, unit_files, file_names, value_runs, functions;
    struct cursor function_data; /* `go:func.*`, which holds the trees of inlined calls */
};

/* These two return whether there is a table. `file` may be closed. */
bool go_table_load(struct go_table *table, const struct elf_file *file);
bool go_table_init(struct go_table *table, struct cursor pclntab, struct cursor function_data,
                   uint64_t text_start);

/* Where the function that holds the address starts, and where the next does; empty if none. */
struct range go_table_range(const struct go_table *table, uint64_t elf_address);

/* Appends the frames at an address, all of them named. */
void go_table_find(const struct go_table *table, uint64_t elf_address,
                   struct source_frames *frames);

#endif
