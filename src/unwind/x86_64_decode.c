#include "base/cursor.h"
#include "unwind/instruction.h"

/* What follows each opcode, sixteen to a line:
 *   .  nothing          m  a ModRM operand           p  it is a prefix
 *   b  1 byte           B  ModRM and 1 byte          x  not valid, or not in user code
 *   w  2 bytes          z  2 or 4 bytes              Z  ModRM and 2 or 4 bytes
 *   v  2, 4 or 8 bytes  a  an 8-byte address         t  ModRM, and an immediate for `test` */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzpxmmmmbzpx"
                                     "mmmmbzpxmmmmbzpx"
                                     "pppppppppppppppp"
                                     "................"
                                     "xxxmppppzZbBxxxx"
                                     "bbbbbbbbbbbbbbbb"
                                     "BZxBmmmmmmmmmmmm"
                                     "..........x....."
                                     "aaaa....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZx.xxxbxx"
                                     "mmmmxxx.mmmmmmmm"
                                     "bbbbxxxxzzxbxxxx"
                                     "pxppx.tt......mm";
/* After 0x0f. */
static const char two_byte_forms[] = "mmmmx.xxxxxxxm.B"
                                     "mmmmmmmmmmmmmmmm"
                                     "xxxxxxxxmmmmmmmm"
                                     "x.x.xxxxxxxxxxxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.mmmmmmmm"
                                     "zzzzzzzzzzzzzzzz"
                                     "mmmmmmmmmmmmmmmm"
                                     "xx.mBmxxxxxmBmmm"
                                     "mmmmmmmmmxBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmx";

enum opcode_map { MAP_ONE_BYTE, MAP_0F, MAP_0F38, MAP_0F3A };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { RSP = 4, RBP = 5, NO_REGISTER = 16, RIP };
enum { WORD = 8 };

struct fields {
    uint8_t rex, map, opcode;
    bool has_short_operand, is_vector;
    /* ModRM: `reg`, and either the register `base` or the memory at `base` + `displacement`. */
    unsigned reg, base;
    bool is_memory;
    int64_t displacement, immediate;
};

static int64_t read_signed(struct cursor *cursor, size_t size)
{
    unsigned unused_bits = 64 - 8 * (unsigned)size;
    return size ? (int64_t)(cursor_number(cursor, size) << unused_bits) >> unused_bits : 0;
}

static void read_opcode(struct cursor *cursor, struct fields *fields)
{
    uint8_t byte;
    while (one_byte_forms[byte = cursor_u8(cursor)] == 'p') {
        fields->has_short_operand |= byte == 0x66;
        fields->rex = (byte & 0xf0) == 0x40 ? byte : 0;
    }
    fields->is_vector = byte == 0xc5 || byte == 0xc4 || byte == 0x62; /* VEX and EVEX */
    if (fields->is_vector) {
        uint8_t first = cursor_u8(cursor);
        fields->map = byte == 0xc5 ? MAP_0F : first & 7;
        cursor_bytes(cursor, byte == 0xc5 ? 0 : byte == 0xc4 ? 1 : 2);
        byte = cursor_u8(cursor);
    } else if (byte == 0x0f) {
        byte = cursor_u8(cursor);
        fields->map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
        if (fields->map != MAP_0F)
            byte = cursor_u8(cursor);
    }
    fields->opcode = byte;
}

static void read_modrm(struct cursor *cursor, struct fields *fields)
{
    uint8_t byte = cursor_u8(cursor);
    unsigned mode = byte >> 6;
    unsigned base = byte & 7;
    fields->reg = (byte >> 3 & 7) | (fields->rex & REX_R ? 8 : 0);
    fields->is_memory = mode != 3;
    bool has_sib = fields->is_memory && base == RSP;
    bool has_index = false;
    if (has_sib) {
        uint8_t sib = cursor_u8(cursor);
        base = sib & 7;
        has_index = (sib >> 3 & 7) != RSP || (fields->rex & REX_X);
    }
    bool has_no_base = mode == 0 && base == RBP;
    fields->displacement = read_signed(cursor, mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
    if (has_no_base)
        fields->base = has_sib ? NO_REGISTER : RIP;
    else
        fields->base = has_index ? NO_REGISTER : base | (fields->rex & REX_B ? 8 : 0);
}

static bool read_fields(struct cursor *cursor, struct fields *fields)
{
    read_opcode(cursor, fields);
    char form = fields->map == MAP_ONE_BYTE ? one_byte_forms[fields->opcode]
                : fields->map == MAP_0F     ? two_byte_forms[fields->opcode]
                                            : "mB"[fields->map == MAP_0F3A];
    if (strchr("mBZt", form))
        read_modrm(cursor, fields);
    if (form == 't' && (fields->reg & 7) < 2)
        form = "bz"[fields->opcode & 1];

    size_t size = 0;
    if (form == 'a' || (form == 'v' && (fields->rex & REX_W)))
        size = 8;
    else if (strchr("zZv", form))
        size = fields->has_short_operand && !(fields->rex & REX_W) ? 2 : 4;
    else if (strchr("bBw", form))
        size = form == 'w' ? 2 : 1;
    fields->immediate = read_signed(cursor, size);
    return form != 'x' && !cursor->failed;
}

static enum frame_register role_of(unsigned number)
{
    return number == RSP ? FRAME_SP : number == RBP ? FRAME_FP : FRAME_OTHER;
}

static void add_push(struct instruction *instruction, enum frame_register subject)
{
    instruction_add(instruction, EFFECT_STORE, subject, FRAME_SP, -WORD);
    instruction_add(instruction, EFFECT_SET, FRAME_SP, FRAME_SP, -WORD);
}

static void add_pop(struct instruction *instruction, enum frame_register subject)
{
    instruction_add(instruction, EFFECT_SET, FRAME_SP, FRAME_SP, WORD);
    instruction_add(instruction, EFFECT_LOAD, subject, FRAME_SP, -WORD);
}

static void describe_stack_operation(const struct fields *fields, struct instruction *instruction)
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
static void describe_calculation(const struct fields *fields, struct instruction *instruction)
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

static enum flow flow_of(const struct fields *fields)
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
    struct fields fields = {.reg = NO_REGISTER, .base = NO_REGISTER};
    if (!read_fields(&cursor, &fields))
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
