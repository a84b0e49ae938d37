#include "unwind/row.h"

#include <dwarf.h>

/* libdw's answer for one register. */
struct location {
    Dwarf_Op storage[3];
    Dwarf_Op *operations; /* null: the register is unchanged */
    size_t count;         /* 0, with operations: it is lost */
};

static bool find_location(Dwarf_Frame *row, unsigned number, struct location *location)
{
    return !dwarf_frame_register(row, (int)number, location->storage, &location->operations,
                                 &location->count);
}

static bool narrow_offset(Dwarf_Word wide, int32_t *offset)
{
    *offset = (int32_t)wide;
    return *offset == (int64_t)wide && *offset != NOT_SAVED;
}

static bool reduce_location(const struct location *location, int32_t *offset)
{
    const Dwarf_Op *operations = location->operations;
    *offset = NOT_SAVED;
    if (!operations || !location->count)
        return true;
    if (location->count > 2 || operations[0].atom != DW_OP_call_frame_cfa)
        return false;
    if (location->count == 1)
        return narrow_offset(0, offset);
    return operations[1].atom == DW_OP_plus_uconst && narrow_offset(operations[1].number, offset);
}

static bool reduce_cfa(const struct architecture *architecture, Dwarf_Frame *row, struct rule *rule)
{
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(row, &operations, &count) || count != 1 || operations->atom != DW_OP_bregx)
        return false;
    rule->base_is_frame_pointer = operations->number == architecture->frame_pointer;
    return (rule->base_is_frame_pointer || operations->number == architecture->stack_pointer) &&
           narrow_offset(operations->number2, &rule->cfa_offset);
}

struct rule row_reduce(const struct architecture *architecture, Dwarf_Frame *row)
{
    bool is_signal;
    int return_column = dwarf_frame_info(row, NULL, NULL, &is_signal);
    struct location return_address;
    struct location frame_pointer;
    if (return_column < 0 || !find_location(row, (unsigned)return_column, &return_address) ||
        !find_location(row, architecture->frame_pointer, &frame_pointer))
        return (struct rule){.kind = RULE_NONE};

    struct rule rule = {.kind = RULE_ROW};
    if (is_signal)
        rule.kind = RULE_SIGNAL;
    else if (return_address.operations && !return_address.count)
        rule.kind = RULE_ROOT;
    else if (return_column == architecture->return_address &&
             reduce_cfa(architecture, row, &rule) &&
             reduce_location(&return_address, &rule.return_address_offset) &&
             reduce_location(&frame_pointer, &rule.frame_pointer_offset))
        rule.kind = RULE_OFFSETS;
    return rule;
}

/* libdw calls some callee-saved registers lost when they were never touched. */
static bool is_described(const struct location *location)
{
    return location->operations && location->count;
}

static enum evaluation evaluate_location(const struct location *location,
                                         const struct expression_context *context, uint64_t *value,
                                         uint64_t *address)
{
    *address = 0;
    enum evaluation status =
        expression_evaluate(location->operations, location->count, context, value);
    uint8_t last = location->operations[location->count - 1].atom;
    if (status == EVALUATED && (last == DW_OP_stack_value || last == DW_OP_regx))
        return EVALUATED;
    *address = *value;
    if (status != EVALUATED)
        return status;
    return stack_copy_read(context->stack, *address, value) ? EVALUATED : EVALUATION_LACKS_MEMORY;
}

static enum evaluation recover_return_address(Dwarf_Frame *row,
                                              const struct expression_context *context,
                                              struct row_result *result)
{
    unsigned number = (unsigned)dwarf_frame_info(row, NULL, NULL, NULL);
    struct location location;
    if (!find_location(row, number, &location))
        return EVALUATION_INVALID;
    if (is_described(&location))
        return evaluate_location(&location, context, &result->caller.pc, &result->address);
    if (!registers_has(context->registers, number))
        return EVALUATION_LACKS_REGISTER;
    result->address = 0;
    result->caller.pc = context->registers->values[number];
    return EVALUATED;
}

static void recover_other_registers(const struct architecture *architecture, Dwarf_Frame *row,
                                    const struct expression_context *context,
                                    struct registers *caller)
{
    const struct registers *callee = context->registers;
    uint64_t sp = callee->values[architecture->stack_pointer];
    for (uint32_t left = architecture->callee_saved | architecture->caller_saved; left;
         left &= left - 1) {
        unsigned number = (unsigned)__builtin_ctz(left);
        uint32_t bit = 1U << number;
        struct location location;
        if (!find_location(row, number, &location))
            continue;
        bool is_unchanged = !is_described(&location);
        if (!is_unchanged) {
            uint64_t value;
            uint64_t address;
            enum evaluation status = evaluate_location(&location, context, &value, &address);
            if (status == EVALUATED)
                registers_set(caller, number, value);
            /* Tables go on naming a register's place after the epilogue has popped it. */
            is_unchanged = status == EVALUATION_LACKS_MEMORY && address < sp;
        }
        if (!is_unchanged)
            continue;
        caller->values[number] = callee->values[number];
        if (callee->known & architecture->callee_saved & bit)
            caller->known |= bit;
        else
            caller->unconfirmed |= (callee->known | callee->unconfirmed) & bit;
    }
}

enum evaluation row_evaluate(const struct architecture *architecture, Dwarf_Frame *row,
                             const struct registers *registers, const struct stack_copy *stack,
                             struct row_result *result)
{
    struct expression_context context = {
        .registers = registers,
        .pc_number = architecture->has_link_register ? REGISTER_PC : architecture->return_address,
        .stack = stack,
    };
    *result = (struct row_result){0};
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(row, &operations, &count))
        return EVALUATION_INVALID;
    enum evaluation status = expression_evaluate(operations, count, &context, &result->address);
    if (status != EVALUATED)
        return status;
    context.cfa = result->address;

    status = recover_return_address(row, &context, result);
    if (status != EVALUATED)
        return status;

    recover_other_registers(architecture, row, &context, &result->caller);
    registers_set(&result->caller, architecture->stack_pointer, context.cfa);
    return EVALUATED;
}
