#include "../unit/made_image.h"
#include "base/cursor.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { STACK_WORDS = 64, LONGEST_EXPRESSION = 63, STARTS = 8 };

static uint8_t *add_expression(uint8_t *out, struct cursor *input)
{
    size_t size = cursor_u8(input) & LONGEST_EXPRESSION;
    *out++ = (uint8_t)size;
    for (size_t i = 0; i < size; i++)
        *out++ = cursor_u8(input);
    return out;
}

/* Register numbers stay small: libdw allocates room for all below the highest. */
static void make_table(uint8_t *out, struct cursor *input)
{
    uint8_t choices = cursor_u8(input);
    *out++ = choices & 1 ? DW_CFA_def_cfa_expression : DW_CFA_def_cfa;
    if (choices & 1) {
        out = add_expression(out, input);
    } else {
        *out++ = cursor_u8(input) % REGISTER_COUNT;
        *out++ = cursor_u8(input) & 0x7f;
    }
    static const uint8_t forms[] = {DW_CFA_offset_extended_sf, DW_CFA_register, DW_CFA_expression,
                                    DW_CFA_val_expression};
    for (int i = 0; i < 2; i++) {
        uint8_t form = forms[(choices >>= 2) & 3];
        *out++ = form;
        *out++ = cursor_u8(input) & 0x3f;
        if (form == DW_CFA_expression || form == DW_CFA_val_expression)
            out = add_expression(out, input);
        else
            *out++ = cursor_u8(input) & 0x7f;
    }
}

/* Mostly addresses of code or of the stack, so that walks go on. */
static uint64_t make_word(struct cursor *input)
{
    uint64_t byte = cursor_u8(input);
    if (byte == UINT8_MAX)
        return cursor_u64(input);
    return byte & 1 ? CODE_ADDRESS + byte * 2 - 2 : STACK_ADDRESS + byte * 4;
}

/* The input is a machine, a table row, registers, a stack and code. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = cursor_over(data, size);
    bool is_x86 = cursor_u8(&input) & 1;
    struct made_file file = made_file(is_x86 ? EM_X86_64 : EM_AARCH64);
    make_table(file.table.instructions, &input);
    struct registers registers = {0};
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        registers_set(&registers, i, i == (is_x86 ? 7 : 31) ? STACK_ADDRESS : make_word(&input));
    uint64_t stack[STACK_WORDS];
    for (size_t i = 0; i < STACK_WORDS; i++)
        stack[i] = make_word(&input);
    for (size_t i = COVERED_SIZE; i < CODE_SIZE && cursor_remaining(&input); i++)
        file.code[i] = cursor_u8(&input);

    AUTO(made_process_deinit) struct made_process process = made_process(&file);
    for (uint64_t start = 0; start < STARTS; start++) {
        registers.pc = CODE_ADDRESS + COVERED_SIZE - 4 + start * 4;
        made_process_walk(&process, &registers, stack, STACK_WORDS);
        array_for_each (frame, &process.frames)
            if (!frame->code.image || frame->code.address - CODE_ADDRESS > CODE_SIZE)
                abort();
    }
    return 0;
}
