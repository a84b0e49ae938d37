/* Splits an x86-64 instruction into its fields, and so finds its length. */
#ifndef FLAME_IMAGE_X86_64_FIELDS_H
#define FLAME_IMAGE_X86_64_FIELDS_H

#include "base/cursor.h"

enum opcode_map { MAP_ONE_BYTE, MAP_0F, MAP_0F38, MAP_0F3A };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { RSP = 4, RBP = 5, NO_REGISTER = 16, RIP };

struct x86_64_fields {
    uint8_t rex, map, opcode;
    uint8_t repeat_prefix; /* 0xf2, 0xf3 or 0; VEX and EVEX imply one */
    bool has_short_operand, is_vector;
    bool is_thread_local; /* relative to %fs */
    /* ModRM: `reg`, and either the register `base` or the memory at `base` + `displacement`. */
    unsigned reg, base;
    bool is_memory;
    /* An instruction ends with these two, in this order. */
    int64_t displacement, immediate;
    uint8_t displacement_size, immediate_size;
};

/* False for a trap and for what is not valid in user code; the cursor is then past the opcode. */
bool x86_64_read_fields(struct cursor *cursor, struct x86_64_fields *fields);

#endif
