#include "symbol/code_hash.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input is a function of either machine. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct elf_file closed = {0};
    struct code code = {EM_X86_64, &closed, 0x400000, 0x500000, 0x401000, cursor_over(data, size)};
    uint64_t hash = code_hash(&code);
    code.start += 48;
    if (code_hash(&code) != hash)
        abort();
    code.machine = EM_AARCH64;
    code_hash(&code);
    return 0;
}
