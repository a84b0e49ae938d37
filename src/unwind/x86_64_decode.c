#include "image/x86_64_fields.h"
#include "unwind/instruction.h"

enum { WORD = 8 };

static enum frame_register role_of(unsigned number)
{
    return number == RSP ? FRAME_SP : number == RBP ? FRAME_FP : FRAME_OTHER;
}

static void add_push(struct instruction *instruction, enum frame_register operand)
{
    instruction_add(instruction, EFFECT_STORE, operand, FRAME_SP, -WORD);
    instruction_add(instruction, EFFECT_SET, FRAME_SP, FRAME_SP, -WORD);
}

static void add_pop(struct instruction *instruction, enum frame_register operand)
{
    instruction_add(instruction, EFFECT_SET, FRAME_SP, FRAME_SP, WORD);
    instruction_add(instruction, EFFECT_LOAD, operand, FRAME_SP, -WORD);
}

static void describe_stack_operation(const struct x86_64_fields *fields,
                                     struct instruction *instruction)
{
    enum frame_register named = role_of((fields->opcode & 7) | (fields->rex & REX_B ? 8 : 0));
    switch (fields->opcode) {
    case 0x50 ... 0x57:
        add_push(instruction, named);
        break;
    case 0x58 ... 0x5f:
        add_pop(instruction, named);
        break;
    case 0x68: /* push of a constant */
    case 0x6a:
    case 0x9c: /* pushf */
        add_push(instruction, FRAME_OTHER);
        break;
    case 0x8f: /* pop to memory */
    case 0x9d: /* popf */
        add_pop(instruction, FRAME_OTHER);
        break;
    case 0xc9: /* leave */
        instruction_add(instruction, EFFECT_SET, FRAME_SP, FRAME_FP, 0);
        add_pop(instruction, FRAME_FP);
        break;
    case 0xff:
        if ((fields->reg & 7) == 6)
            add_push(instruction, FRAME_OTHER);
        break;
    default:
        break;
    }
}

/* Moves and arithmetic on whole registers. */
static void describe_calculation(const struct x86_64_fields *fields,
                                 struct instruction *instruction)
{
    enum { ADD = 0, SUBTRACT = 5, COMPARE = 7 };
    enum frame_register reg = role_of(fields->reg);
    enum frame_register base = role_of(fields->base);
    enum frame_register direct = fields->is_memory ? FRAME_OTHER : base;
    unsigned operation = fields->reg & 7;
    switch (fields->opcode) {
    case 0x81: /* with a constant */
    case 0x83:
        if (operation == ADD || operation == SUBTRACT)
            instruction_add(instruction, EFFECT_SET, direct, direct,
                            operation == ADD ? fields->immediate : -fields->immediate);
        else if (operation != COMPARE)
            instruction_add(instruction, EFFECT_SET, direct, FRAME_OTHER, 0);
        break;
    case 0x89: /* mov from `reg` */
        if (fields->is_memory)
            instruction_add(instruction, EFFECT_STORE, reg, base, fields->displacement);
        else
            instruction_add(instruction, EFFECT_SET, base, reg, 0);
        break;
    case 0x8b: /* mov to `reg` */
    case 0x8d: /* lea */
        instruction_add(instruction,
                        fields->opcode == 0x8b && fields->is_memory ? EFFECT_LOAD : EFFECT_SET, reg,
                        base, fields->displacement);
        break;
    case 0x87: /* xchg */
        instruction_add(instruction, EFFECT_SET, reg, FRAME_OTHER, 0);
        instruction_add(instruction, EFFECT_SET, direct, FRAME_OTHER, 0);
        break;
    case 0x00 ... 0x37: /* add to xor, between two operands */
        if ((fields->opcode & 5) == 1)
            instruction_add(instruction, EFFECT_SET, fields->opcode & 2 ? reg : direct, FRAME_OTHER,
                            0);
        break;
    default:
        break;
    }
}

static enum flow flow_of(const struct x86_64_fields *fields)
{
    enum { INDIRECT_CALL = 2, INDIRECT_JUMP = 4 };
    if (fields->map != MAP_ONE_BYTE)
        return fields->map == MAP_0F && !fields->is_vector && fields->opcode >> 4 == 8 ? FLOW_BRANCH
                                                                                       : FLOW_NEXT;
    switch (fields->opcode) {
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
        return FLOW_BRANCH;
    case 0xe8:
        return FLOW_CALL;
    case 0xe9:
    case 0xeb:
        return FLOW_JUMP;
    case 0xc2:
    case 0xc3:
        return FLOW_RETURN;
    case 0xff:
        if ((fields->reg & 7) == INDIRECT_JUMP)
            return fields->base == RIP ? FLOW_TAIL_CALL : FLOW_END;
        return (fields->reg & 7) == INDIRECT_CALL ? FLOW_CALL : FLOW_NEXT;
    default:
        return FLOW_NEXT;
    }
}

struct instruction x86_64_decode(const uint8_t *code, size_t size)
{
    struct cursor cursor = cursor_over(code, size);
    struct x86_64_fields fields;
    if (!x86_64_read_fields(&cursor, &fields))
        return (struct instruction){.flow = FLOW_END};

    struct instruction instruction = {.size = cursor.offset, .flow = flow_of(&fields)};
    if (instruction.flow == FLOW_RETURN || instruction.flow == FLOW_TAIL_CALL) {
        add_pop(&instruction, FRAME_LINK);
    } else if (instruction.flow != FLOW_NEXT) {
        if (fields.opcode != 0xff)
            instruction.distance = (int64_t)instruction.size + fields.immediate;
    } else if (fields.map == MAP_ONE_BYTE && !fields.is_vector) {
        describe_stack_operation(&fields, &instruction);
        if (fields.rex & REX_W)
            describe_calculation(&fields, &instruction);
    }
    return instruction;
}
