#include "symbol/toolchain.h"

#include <string.h>

static bool section_holds(const struct elf_file *file, const char *name, const char *text)
{
    const Elf_Data *data = elf_rawdata(elf_file_section(file, name), NULL);
    return data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text));
}

/* The C runtime's start files put GCC's name into nearly every program, so it comes last. */
enum toolchain toolchain_of(const struct elf_file *file)
{
    if (elf_file_is_go(file))
        return TOOLCHAIN_GO;
    /* Older releases of rustc do not sign their work. */
    if (section_holds(file, ".comment", "rustc version") ||
        section_holds(file, ".strtab", "rust_begin_unwind"))
        return TOOLCHAIN_RUST;
    if (section_holds(file, ".comment", "clang version"))
        return TOOLCHAIN_CLANG;
    return section_holds(file, ".comment", "GCC: ") ? TOOLCHAIN_GCC : TOOLCHAIN_UNKNOWN;
}
