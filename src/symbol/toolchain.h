/* Which compiler made an ELF file, so that advice can name its flags. */
#ifndef FLAME_SYMBOL_TOOLCHAIN_H
#define FLAME_SYMBOL_TOOLCHAIN_H

#include "image/elf_file.h"

enum toolchain { TOOLCHAIN_UNKNOWN, TOOLCHAIN_GCC, TOOLCHAIN_CLANG, TOOLCHAIN_RUST, TOOLCHAIN_GO };

/* `file` may be closed, or a separate debug file. */
enum toolchain toolchain_of(const struct elf_file *file);

#endif
