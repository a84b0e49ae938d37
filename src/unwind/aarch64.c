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

static int64_t signed_field(uint32_t word, unsigned lowest_bit, unsigned width)
{
    return (int32_t)(word << (32 - lowest_bit - width)) >> (32 - width);
}

/* Register 31 is the stack pointer in some operands, and zero in the others. */
static enum frame_register role_at(uint32_t word, unsigned lowest_bit, bool may_be_sp)
{
    unsigned number = word >> lowest_bit & 31;
    if (number == SP)
        return may_be_sp ? FRAME_SP : FRAME_OTHER;
    return number == X29 ? FRAME_FP : number == X30 ? FRAME_LINK : FRAME_OTHER;
}

static enum flow decode_flow(uint32_t word, int64_t *instructions)
{
    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        *instructions = signed_field(word, 0, 26);
        return is_call(word) ? FLOW_CALL : FLOW_JUMP;
    }
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7c000000) == 0x34000000) {
        bool tests_bit = (word & 0x7e000000) == 0x36000000; /* tbz, else b.cond or cbz */
        *instructions = signed_field(word, 5, tests_bit ? 14 : 19);
        return FLOW_BRANCH;
    }
    if (is_call(word))
        return FLOW_CALL;
    if (word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff) /* ret, retaa, retab */
        return FLOW_RETURN;
    if (word == 0xd61f0220) /* br x17 */
        return FLOW_TAIL_CALL;
    bool ends = (word & 0xfe000000) == 0xd6000000 || (word & 0xffe00000) == 0xd4200000 ||
                word >> 16 == 0; /* br, brk, udf */
    return ends ? FLOW_END : FLOW_NEXT;
}

static void describe_transfer(uint32_t word, struct instruction *instruction)
{
    enum { POST_INDEXED = 1, PRE_INDEXED = 3 };
    bool is_pair = (word & 0x3a000000) == 0x28000000;
    bool is_vector = word >> 26 & 1;
    unsigned size_field = word >> 30;
    unsigned indexing = 0;
    int64_t offset;
    if (is_pair) {
        indexing = word >> 23 & 3;
        offset = signed_field(word, 15, 7) * (4 << (is_vector ? size_field : size_field >> 1));
    } else if ((word & 0x3b200000) == 0x38000000) {
        indexing = word >> 10 & 3;
        offset = signed_field(word, 12, 9);
    } else if ((word & 0x3b000000) == 0x39000000) {
        offset = (int64_t)(word >> 10 & 0xfff) << size_field;
    } else {
        return;
    }

    enum frame_register base = role_at(word, 5, true);
    if (!is_vector && size_field == (is_pair ? 2 : 3)) {
        enum effect_kind kind = word >> 22 & 1 ? EFFECT_LOAD : EFFECT_STORE;
        int64_t first = indexing == POST_INDEXED ? 0 : offset;
        instruction_add(instruction, kind, role_at(word, 0, false), base, first);
        if (is_pair)
            instruction_add(instruction, kind, role_at(word, 10, false), base, first + WORD_SIZE);
    }
    if (indexing == POST_INDEXED || indexing == PRE_INDEXED)
        instruction_add(instruction, EFFECT_SET, base, base, offset);
}

static struct instruction decode(const uint8_t *code, size_t size)
{
    uint32_t word = 0;
    if (size >= INSTRUCTION_SIZE)
        memcpy(&word, code, INSTRUCTION_SIZE);
    struct instruction instruction = {.size = INSTRUCTION_SIZE};
    instruction.flow = decode_flow(word, &instruction.distance);
    instruction.distance *= INSTRUCTION_SIZE;
    if (instruction.flow == FLOW_CALL) {
        instruction_add(&instruction, EFFECT_SET, FRAME_LINK, FRAME_OTHER, 0);
    } else if ((word & 0xbf800000) == 0x91000000) { /* add or sub of a constant; mov with sp */
        int64_t amount = (int64_t)(word >> 10 & 0xfff) << (word >> 22 & 1 ? 12 : 0);
        instruction_add(&instruction, EFFECT_SET, role_at(word, 0, true), role_at(word, 5, true),
                        word >> 30 & 1 ? -amount : amount);
    } else if ((word & 0xbfe00000) == 0x8b200000 || (word & 0xff800000) == 0x92000000) {
        /* add or sub of a register; and */
        instruction_add(&instruction, EFFECT_SET, role_at(word, 0, true), FRAME_OTHER, 0);
    } else {
        describe_transfer(word, &instruction);
    }
    return instruction;
}

const struct architecture architecture_aarch64 = {
    .machine = EM_AARCH64,
    .stack_pointer = SP,
    .frame_pointer = X29,
    .return_address = X30,
    .callee_saved = (1U << X30) - (1U << X19),
    .caller_saved = (1U << X19) - 1,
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
    .direct_call_size = INSTRUCTION_SIZE,
    .ends_with_call = ends_with_call,
    .decode = decode,
};
