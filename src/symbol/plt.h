/* The stubs through which a file calls other files' functions (its procedure linkage table), on
 * x86-64 and AArch64. No symbol covers them. A stub is decoded for the slot that it jumps through,
 * and the slot's relocation names the target, which holds for every linker's layout. */
#ifndef FLAME_SYMBOL_PLT_H
#define FLAME_SYMBOL_PLT_H

#include "image/elf_file.h"
#include "symbol/symbol_table.h"

struct plt;

/* Borrows `file`, which may be closed. */
struct plt *plt_create(const struct elf_file *file);
void plt_destroy(struct plt *plt);

/* The symbol that the stub at an address calls, or null. `symbols` are the file's own. */
const char *plt_find(struct plt *plt, struct symbol_table *symbols, uint64_t elf_address);

#endif
