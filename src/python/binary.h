/* Recognises the ELF file that holds CPython: the program itself, libpython, or a program that
 * embeds it. It needs only the symbols that extension modules need, so stripping does no harm. */
#ifndef FLAME_PYTHON_BINARY_H
#define FLAME_PYTHON_BINARY_H

#include "python/layout.h"

enum binary_kind { BINARY_OTHER, BINARY_PYTHON, BINARY_UNSUPPORTED_PYTHON };

struct python_binary {
    enum binary_kind kind;
    unsigned minor_version; /* 0 for anything before 3.10 */
    bool is_stripped;
    struct python_layout layout;
    uint64_t runtime_elf_address;
    uint64_t code_file_offset, code_elf_address; /* of the interpreter's loop */
};

struct python_binary python_binary_inspect(int fd);

#endif
