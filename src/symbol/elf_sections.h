/* Reads an ELF file by the addresses of its sections. */
#ifndef FLAME_SYMBOL_ELF_SECTIONS_H
#define FLAME_SYMBOL_ELF_SECTIONS_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "image/elf_file.h"

/* Whether there is a section of this name with contents. */
bool elf_section_header(const struct elf_file *file, const char *name, GElf_Shdr *header);

/* The bytes from an address to the end of its section; a failed cursor if the file has none. */
struct cursor elf_bytes_from(const struct elf_file *file, uint64_t elf_address);
/* The same, if the program cannot write to the section. */
struct cursor elf_constants_from(const struct elf_file *file, uint64_t elf_address);

/* Copies those bytes into the empty `copy`, with each pointer into the file set to its ELF address.
 * In a position-independent file, lld leaves such pointers zero for the loader to fill in. */
void elf_copy_relocated(const struct elf_file *file, uint64_t elf_address, struct buffer *copy);

#endif
