/* One image's call frame information: `.eh_frame`, then `.debug_frame` in the image, then in its
 * debug file. Each is copied into memory when first needed, and no descriptor is kept. */
#ifndef FLAME_UNWIND_TABLES_H
#define FLAME_UNWIND_TABLES_H

#include <elfutils/libdw.h>

#include "image/image.h"
#include "unwind/architecture.h"
#include "unwind/rule.h"

/* Runtimes whose frames their tables do not describe. */
enum runtime { RUNTIME_NONE, RUNTIME_GO, RUNTIME_PYTHON };

struct unwind_tables;

struct unwind_tables *unwind_tables_create(const struct image *image);
void unwind_tables_destroy(struct unwind_tables *tables);

/* Null if no table covers the address. The caller frees the row, before the tables go. Addresses
 * that get the same `region` are in one function. */
Dwarf_Frame *unwind_tables_row(struct unwind_tables *tables, uint64_t elf_address,
                               uint32_t *region);

/* The same row as a rule, which is much cheaper. False, with a rule of kind RULE_NONE, if no table
 * covers the address. */
bool unwind_tables_rule(struct unwind_tables *tables, const struct architecture *architecture,
                        uint64_t elf_address, struct rule *rule);

/* `region` is 0 for code that no table covers. */
enum runtime unwind_tables_runtime(const struct unwind_tables *tables, uint32_t region);
/* Roughly the memory they hold now. */
size_t unwind_tables_bytes(const struct unwind_tables *tables);

#endif
