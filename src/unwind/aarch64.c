#include <elf.h>

#include "base/memory.h"
#include "unwind/architecture.h"

enum { X19 = 19, X29 = 29, X30 = 30, SP = 31, INSTRUCTION_SIZE = 4 };

/* perf and the signal context have the same order. */
static const uint8_t all_registers[] = {0,  1,  2,  3,  4,  5,  6,  7,   8,   9,  10,
                                        11, 12, 13, 14, 15, 16, 17, 18,  19,  20, 21,
                                        22, 23, 24, 25, 26, 27, 28, X29, X30, SP, REGISTER_PC};

static bool is_call(uint32_t word)
{
    return (word & 0xfc000000) == 0x94000000     /* bl */
           || (word & 0xfefff000) == 0xd63f0000; /* blr, blraa, blrab */
}

static bool ends_with_call(const uint8_t *code, size_t size)
{
    uint32_t word = 0;
    if (size >= INSTRUCTION_SIZE)
        memcpy(&word, code + size - INSTRUCTION_SIZE, INSTRUCTION_SIZE);
    return is_call(word);
}

const struct architecture architecture_aarch64 = {
    .machine = EM_AARCH64,
    .stack_pointer = SP,
    .frame_pointer = X29,
    .return_address = X30,
    .callee_saved = (1U << X30) - (1U << X19),
    .has_link_register = true,
    .address_mask = (UINT64_C(1) << 48) - 1,
    .perf_registers = all_registers,
    .perf_register_count = LENGTH_OF(all_registers),
    /* mov x8, #SYS_rt_sigreturn; svc #0 */
    .signal_return = CODE_PATTERN("\x68\x11\x80\xd2\x01\x00\x00\xd4"),
    .signal_context_offset = 128 + 176 + 8, /* siginfo_t, then uc_mcontext, then its regs */
    .signal_registers = all_registers,
    .signal_register_count = LENGTH_OF(all_registers),
    /* ldp x1, x0, [sp], #16; blr x1 */
    .thread_start = CODE_PATTERN("\xe1\x03\xc1\xa8\x20\x00\x3f\xd6"),
    .ends_with_call = ends_with_call,
};
