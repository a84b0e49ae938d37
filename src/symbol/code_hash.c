#include "symbol/code_hash.h"

#include "symbol/elf_sections.h"

enum { LARGEST_FUNCTION = 1 << 20, MOST_SEGMENTS = 64 };
/* The address at which a loop over the last array ends may lie past it. */
enum { OVERSHOOT = 4096 };

struct code code_of_file(const struct elf_file *file)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(file->elf, &header) || header.e_ident[EI_CLASS] != ELFCLASS64)
        return (struct code){.file = file};
    struct code code = {header.e_machine, file};
    /* Go reaches its data by relative addresses in any program. */
    if (header.e_type != ET_EXEC || elf_file_is_go(file))
        return code;
    GElf_Phdr segment;
    for (int i = 0; i < MOST_SEGMENTS && gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        code.fixed_start = code.fixed_end ? code.fixed_start : segment.p_vaddr;
        code.fixed_end = segment.p_vaddr + segment.p_memsz + OVERSHOOT;
    }
    return code;
}

/* Not the hash of base/, which is free to change. */
uint64_t code_hash_add(uint64_t hash, uint64_t word)
{
    hash = ((hash ^ word) + 1) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

uint64_t code_constant_at(const struct code *code, uint64_t elf_address, size_t size)
{
    struct cursor constants = elf_constants_from(code->file, elf_address);
    return cursor_number(&constants, size);
}

uint64_t code_hash(const struct code *code)
{
    size_t size = cursor_remaining(&code->bytes);
    if (!size || size > LARGEST_FUNCTION)
        return 0;
    if (code->machine == EM_X86_64)
        return code_hash_x86_64(code) ?: 1;
    if (code->machine == EM_AARCH64)
        return code_hash_aarch64(code) ?: 1;
    return 0;
}
