/* The functions of an ELF file's symbol table. A zeroed table is empty. It borrows names from the
 * Elf handle. */
#ifndef FLAME_SYMBOL_SYMBOL_TABLE_H
#define FLAME_SYMBOL_SYMBOL_TABLE_H

#include <gelf.h>

#include "symbol/range_map.h"

struct symbol_table {
    Elf *elf;
    Elf_Data *symbols;
    size_t names_section;
    struct range_map ranges; /* to symbol numbers */
};

/* Reads the section of this type, SHT_SYMTAB or SHT_DYNSYM, into an empty table. Returns whether it
 * holds a function. `elf` may be null. */
bool symbol_table_load(struct symbol_table *table, Elf *elf, uint32_t section_type);
/* The same for a SHT_SYMTAB that leaves functions out. */
bool symbol_table_load_partial(struct symbol_table *table, Elf *elf);
void symbol_table_deinit(struct symbol_table *table);

/* Where the function that holds the address starts and ends; or null. */
const struct range *symbol_table_range(struct symbol_table *table, uint64_t elf_address);

/* The most public name of the function that holds the address, as the linker spells it; or null. */
const char *symbol_table_find(struct symbol_table *table, uint64_t elf_address);

#endif
