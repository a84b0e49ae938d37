#include "image/x86_64_fields.h"
#include "symbol/code_hash.h"

enum { NOP = 0x90, LONG_NOP = 0x1f, INT3 = 0xcc, CS_PREFIX = 0x2e };
enum { CALL = 0xe8, JUMP = 0xe9, SHORT_JUMP = 0xeb, SHORT_BRANCH = 0x70 };

struct decoded {
    struct x86_64_fields fields;
    size_t start, end; /* offsets in the function */
};

static bool is_padding(const struct x86_64_fields *fields)
{
    if (fields->is_vector || fields->repeat_prefix)
        return false;
    if (fields->map == MAP_0F)
        return fields->opcode == LONG_NOP;
    return fields->map == MAP_ONE_BYTE &&
           (fields->opcode == INT3 || (fields->opcode == NOP && !(fields->rex & REX_B)));
}

/* One opcode for both the short and the long form of a relative branch; 0 for anything else. */
static uint8_t branch_opcode(const struct x86_64_fields *fields)
{
    uint8_t opcode = fields->opcode;
    if (fields->map == MAP_0F && !fields->is_vector && opcode >> 4 == 8)
        return SHORT_BRANCH | (opcode & 15);
    if (fields->map != MAP_ONE_BYTE || fields->is_vector)
        return 0;
    if (opcode == SHORT_JUMP)
        return JUMP;
    bool is_loop = opcode >= 0xe0 && opcode <= 0xe3;
    return opcode == CALL || opcode == JUMP || (opcode & 0xf0) == SHORT_BRANCH || is_loop ? opcode
                                                                                          : 0;
}

/* Assemblers start long padding with a jump to its end. */
static bool jumps_over_padding(const struct x86_64_fields *jump, struct cursor rest)
{
    if (branch_opcode(jump) != JUMP || jump->immediate <= 0)
        return false;
    struct cursor skipped = cursor_slice(&rest, (uint64_t)jump->immediate);
    for (struct x86_64_fields fields; cursor_remaining(&skipped);)
        if (!x86_64_read_fields(&skipped, &fields) || !is_padding(&fields))
            return false;
    return !skipped.failed;
}

/* The next instruction that is not padding. What we cannot decode counts as its bytes. */
static bool decode_next(struct cursor *bytes, struct decoded *next)
{
    while (cursor_remaining(bytes)) {
        /* Assemblers also pad with prefixes that have no effect. */
        if (bytes->data[bytes->offset] == CS_PREFIX) {
            cursor_u8(bytes);
            continue;
        }
        next->start = bytes->offset;
        x86_64_read_fields(bytes, &next->fields);
        next->end = bytes->failed ? bytes->size : bytes->offset;
        if (bytes->failed)
            next->fields = (struct x86_64_fields){0};
        if (!is_padding(&next->fields) && !jumps_over_padding(&next->fields, *bytes))
            return true;
    }
    return false;
}

static bool is_fixed_address(const struct code *code, int64_t value, size_t size)
{
    return size >= sizeof(uint32_t) && code->fixed_end && (uint64_t)value >= code->fixed_start &&
           (uint64_t)value <= code->fixed_end;
}

/* Nothing marks an immediate as an address, but masks and factors are none. */
static bool may_take_address(const struct x86_64_fields *fields)
{
    enum { ADD = 0, SUBTRACT = 5, COMPARE = 7 };
    unsigned operation = fields->opcode == 0x81 ? fields->reg & 7 : fields->opcode >> 3U;
    if (fields->opcode == 0x81 || fields->opcode < 0x40)
        return operation == ADD || operation == SUBTRACT || operation == COMPARE;
    return fields->opcode == 0x68 /* push */ || fields->opcode == 0xc7 /* mov */ ||
           (fields->opcode & 0xf8) == 0xb8 || (fields->opcode & 0xfc) == 0xa0;
}

/* The size of the operand of a scalar floating-point load or calculation; otherwise 0. */
static size_t scalar_size(const struct x86_64_fields *fields)
{
    if (fields->map != MAP_0F)
        return 0;
    if (fields->opcode == 0x2e || fields->opcode == 0x2f) /* comparisons */
        return fields->has_short_operand ? sizeof(double) : sizeof(float);
    if (!fields->repeat_prefix || (fields->opcode != 0x10 && fields->opcode >> 4 != 5))
        return 0;
    return fields->repeat_prefix == 0xf2 ? sizeof(double) : sizeof(float);
}

static uint64_t displacement_to_hash(const struct code *code, const struct decoded *instruction)
{
    const struct x86_64_fields *fields = &instruction->fields;
    if (fields->base == RIP) {
        uint64_t address = code->start + instruction->end + (uint64_t)fields->displacement;
        return scalar_size(fields) ? code_constant_at(code, address, scalar_size(fields)) : 0;
    }
    if (is_fixed_address(code, fields->displacement, fields->displacement_size) ||
        (fields->is_thread_local && fields->displacement < 0))
        return 0;
    return (uint64_t)fields->displacement;
}

static uint64_t add_plain(uint64_t hash, const struct code *code, const struct decoded *instruction)
{
    const struct x86_64_fields *fields = &instruction->fields;
    size_t numbers = instruction->end - fields->displacement_size - fields->immediate_size;
    for (size_t offset = instruction->start; offset < numbers; offset++)
        hash = code_hash_add(hash, code->bytes.data[offset]);
    bool is_address = is_fixed_address(code, fields->immediate, fields->immediate_size) &&
                      may_take_address(fields);
    hash = code_hash_add(hash, displacement_to_hash(code, instruction));
    return code_hash_add(hash, is_address ? code->fixed_start : (uint64_t)fields->immediate);
}

/* For each byte, how many instructions end at or before it, padding aside. */
static uint32_t *number_instructions(const struct code *code)
{
    uint32_t *numbers = xcalloc(code->bytes.size, sizeof *numbers);
    struct cursor bytes = code->bytes;
    struct decoded instruction;
    size_t offset = 0;
    for (uint32_t number = 0; offset < bytes.size; number++) {
        size_t end = decode_next(&bytes, &instruction) ? instruction.end : bytes.size;
        while (offset < end)
            numbers[offset++] = number;
    }
    return numbers;
}

uint64_t code_hash_x86_64(const struct code *code)
{
    AUTO_FREE uint32_t *numbers = number_instructions(code);
    uint64_t hash = 0;
    struct cursor bytes = code->bytes;
    for (struct decoded instruction; decode_next(&bytes, &instruction);) {
        uint8_t branch = branch_opcode(&instruction.fields);
        if (!branch) {
            hash = add_plain(hash, code, &instruction);
            continue;
        }
        uint64_t target = instruction.end + (uint64_t)instruction.fields.immediate;
        hash = code_hash_add(code_hash_add(hash, branch),
                             target < bytes.size ? numbers[target] : CODE_HASH_OUTSIDE);
    }
    return hash;
}
