#include "unwind/expression.h"

#include <dwarf.h>

enum { MOST_VALUES = 32, MOST_STEPS = 256, BRANCH_SIZE = 3, WORD_BITS = 64 };

struct machine {
    const struct expression_context *context;
    uint64_t values[MOST_VALUES];
    size_t depth;
    enum evaluation status;
    uint64_t missing_address;
};

static uint64_t fail(struct machine *machine, enum evaluation status)
{
    if (machine->status == EVALUATED)
        machine->status = status;
    return 0;
}

static void push(struct machine *machine, uint64_t value)
{
    if (machine->depth == MOST_VALUES)
        fail(machine, EVALUATION_INVALID);
    else
        machine->values[machine->depth++] = value;
}

static uint64_t pop(struct machine *machine)
{
    return machine->depth ? machine->values[--machine->depth] : fail(machine, EVALUATION_INVALID);
}

static uint64_t peek(struct machine *machine, uint64_t below_top)
{
    return below_top < machine->depth ? machine->values[machine->depth - 1 - below_top]
                                      : fail(machine, EVALUATION_INVALID);
}

/* Moves the top value down, under `count` others. */
static void sink(struct machine *machine, size_t count)
{
    if (count >= machine->depth) {
        fail(machine, EVALUATION_INVALID);
        return;
    }
    uint64_t *place = &machine->values[machine->depth - 1 - count];
    uint64_t top = place[count];
    memmove(place + 1, place, count * sizeof *place);
    *place = top;
}

static uint64_t read_register(struct machine *machine, uint64_t number)
{
    const struct registers *registers = machine->context->registers;
    if (number == machine->context->pc_number)
        return registers->pc;
    return registers_has(registers, number) ? registers->values[number]
                                            : fail(machine, EVALUATION_LACKS_REGISTER);
}

static uint64_t read_memory(struct machine *machine, uint64_t address, uint64_t size)
{
    uint64_t word;
    if (stack_copy_read(machine->context->stack, address, &word))
        return size < WORD_SIZE ? word & ((UINT64_C(1) << 8 * size) - 1) : word;
    machine->missing_address = address;
    return fail(machine, EVALUATION_LACKS_MEMORY);
}

static uint64_t calculate(struct machine *machine, uint8_t atom)
{
    uint64_t right = pop(machine);
    uint64_t left = pop(machine);
    switch (atom) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_div:
        if (right == UINT64_MAX) /* the one divisor that can overflow */
            return -left;
        return right ? (uint64_t)((int64_t)left / (int64_t)right)
                     : fail(machine, EVALUATION_INVALID);
    case DW_OP_mod:
        return right ? left % right : fail(machine, EVALUATION_INVALID);
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_shl:
        return right < WORD_BITS ? left << right : 0;
    case DW_OP_shr:
        return right < WORD_BITS ? left >> right : 0;
    case DW_OP_shra:
        return (uint64_t)((int64_t)left >> (right < WORD_BITS ? right : WORD_BITS - 1));
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    case DW_OP_le:
        return (int64_t)left <= (int64_t)right;
    case DW_OP_gt:
        return (int64_t)left > (int64_t)right;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    default:
        return fail(machine, EVALUATION_INVALID);
    }
}

/* The value that the operation pushes, after popping what it takes. */
static uint64_t produce(struct machine *machine, const Dwarf_Op *operation)
{
    switch (operation->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return operation->atom - DW_OP_lit0;
    case DW_OP_const1u ... DW_OP_consts:
        return operation->number;
    case DW_OP_breg0 ... DW_OP_breg31:
        return read_register(machine, operation->atom - DW_OP_breg0) + operation->number;
    case DW_OP_bregx:
        return read_register(machine, operation->number) + operation->number2;
    case DW_OP_regx:
        return read_register(machine, operation->number);
    case DW_OP_call_frame_cfa:
        return machine->context->cfa;
    case DW_OP_dup:
        return peek(machine, 0);
    case DW_OP_over:
        return peek(machine, 1);
    case DW_OP_pick:
        return peek(machine, operation->number);
    case DW_OP_deref:
        return read_memory(machine, pop(machine), WORD_SIZE);
    case DW_OP_deref_size:
        return read_memory(machine, pop(machine), operation->number);
    case DW_OP_plus_uconst:
        return pop(machine) + operation->number;
    case DW_OP_neg:
        return -pop(machine);
    case DW_OP_not:
        return ~pop(machine);
    case DW_OP_abs: {
        uint64_t value = pop(machine);
        return (int64_t)value < 0 ? -value : value;
    }
    default:
        return calculate(machine, operation->atom);
    }
}

/* Returns whether to take the operation's branch. */
static bool execute(struct machine *machine, const Dwarf_Op *operation)
{
    switch (operation->atom) {
    case DW_OP_skip:
        return true;
    case DW_OP_bra:
        return pop(machine) != 0;
    case DW_OP_nop:
    case DW_OP_stack_value:
        break;
    case DW_OP_drop:
        pop(machine);
        break;
    case DW_OP_swap:
        sink(machine, 1);
        break;
    case DW_OP_rot:
        sink(machine, 2);
        break;
    default:
        push(machine, produce(machine, operation));
    }
    return false;
}

static size_t branch_target(const Dwarf_Op *operations, size_t count, const Dwarf_Op *branch)
{
    uint64_t offset = branch->offset + BRANCH_SIZE + (uint64_t)(int16_t)branch->number;
    size_t target = 0;
    while (target < count && operations[target].offset != offset)
        target++;
    return target;
}

enum evaluation expression_evaluate(const Dwarf_Op *operations, size_t count,
                                    const struct expression_context *context, uint64_t *result)
{
    struct machine machine = {.context = context};
    for (size_t next = 0, steps = 0; next < count && machine.status == EVALUATED; steps++) {
        if (steps == MOST_STEPS)
            return EVALUATION_INVALID;
        const Dwarf_Op *operation = &operations[next];
        next =
            execute(&machine, operation) ? branch_target(operations, count, operation) : next + 1;
    }
    *result = machine.status == EVALUATED ? pop(&machine) : machine.missing_address;
    return machine.status;
}
