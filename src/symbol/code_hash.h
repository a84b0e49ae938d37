/* A hash of a function's machine code that does not depend on where the linker put it, or what it
 * refers to. Addresses and padding are left out, and a branch within the function counts by the
 * number of the instruction that it leads to. Hashes are stored in `.flame` files: a change here
 * makes all code look edited beside an older baseline. */
#ifndef FLAME_SYMBOL_CODE_HASH_H
#define FLAME_SYMBOL_CODE_HASH_H

#include "base/cursor.h"
#include "image/elf_file.h"

struct code {
    uint16_t machine;            /* EM_* */
    const struct elf_file *file; /* holds the constants; may be closed */
    /* The addresses of a program that is not position-independent; otherwise both are 0. */
    uint64_t fixed_start, fixed_end;

    uint64_t start; /* the function's ELF address */
    struct cursor bytes;
};

/* All but the function. */
struct code code_of_file(const struct elf_file *file);

/* 0 for another machine, and for a function that is missing or larger than 1 MiB. */
uint64_t code_hash(const struct code *code);

/* For the parts of each machine. */

#define CODE_HASH_OUTSIDE UINT64_MAX /* in place of the number of a branch's target */

uint64_t code_hash_x86_64(const struct code *code);
uint64_t code_hash_aarch64(const struct code *code);
uint64_t code_hash_add(uint64_t hash, uint64_t word);
/* A floating-point constant of 4 or 8 bytes, which compilers keep apart from the code; 0 if the
 * address is a variable's. */
uint64_t code_constant_at(const struct code *code, uint64_t elf_address, size_t size);

#endif
