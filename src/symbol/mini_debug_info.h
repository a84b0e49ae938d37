/* `.gnu_debugdata`, which GDB calls MiniDebugInfo: an ELF file, packed with xz, whose symbol table
 * lists the functions that a stripped file does not export. Fedora and its relatives ship it. */
#ifndef FLAME_SYMBOL_MINI_DEBUG_INFO_H
#define FLAME_SYMBOL_MINI_DEBUG_INFO_H

#include "base/buffer.h"
#include "image/elf_file.h"

struct mini_debug_info {
    Elf *elf; /* null if the section is missing, damaged or too large */
    struct buffer bytes;
};

struct mini_debug_info mini_debug_info_read(const struct elf_file *file);
/* Accepts a zeroed one. */
void mini_debug_info_deinit(struct mini_debug_info *info);

#endif
