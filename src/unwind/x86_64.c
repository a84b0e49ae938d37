#include <elf.h>

#include "base/memory.h"
#include "unwind/architecture.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };
enum { DIRECT_CALL = 0xe8, DIRECT_CALL_SIZE = 5, LONGEST_CALL = 7 };

static const uint8_t perf_registers[] = {
    RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, REGISTER_PC, [9 ... 15] = REGISTER_IGNORED,
    R8,  R9,  R10, R11, R12, R13, R14, R15};

static const uint8_t signal_registers[] = {R8,  R9,  R10, R11, R12, R13, R14, R15,        RDI,
                                           RSI, RBP, RBX, RDX, RAX, RCX, RSP, REGISTER_PC};

static bool ends_with_call(const uint8_t *code, size_t size)
{
    if (size >= DIRECT_CALL_SIZE && code[size - DIRECT_CALL_SIZE] == DIRECT_CALL)
        return true;
    for (size_t length = 2; length <= MIN(size, LONGEST_CALL); length++)
        if (code[size - length] == 0xff && (code[size - length + 1] >> 3 & 7) == 2)
            return true;
    return false;
}

const struct architecture architecture_x86_64 = {
    .machine = EM_X86_64,
    .stack_pointer = RSP,
    .frame_pointer = RBP,
    .return_address = RIP,
    .callee_saved = 1U << RBX | 1U << RBP | 1U << R12 | 1U << R13 | 1U << R14 | 1U << R15,
    .caller_saved = 1U << RAX | 1U << RDX | 1U << RCX | 1U << RSI | 1U << RDI | 1U << R8 |
                    1U << R9 | 1U << R10 | 1U << R11,
    .address_mask = UINT64_MAX,
    .perf_registers = perf_registers,
    .perf_register_count = LENGTH_OF(perf_registers),
    /* mov $SYS_rt_sigreturn, %rax; syscall */
    .signal_return = CODE_PATTERN("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"),
    .signal_context_offset = 40, /* ucontext_t's uc_mcontext */
    .signal_registers = signal_registers,
    .signal_register_count = LENGTH_OF(signal_registers),
    /* xor %ebp, %ebp; pop %rdi; call *%r9 */
    .thread_start = CODE_PATTERN("\x31\xed\x5f\x41\xff\xd1"),
    .direct_call_size = DIRECT_CALL_SIZE,
    .ends_with_call = ends_with_call,
    .decode = x86_64_decode,
};
