/* A machine instruction, reduced to what it does to the flow of control and to the three registers
 * that lead to the caller. */
#ifndef FLAME_UNWIND_INSTRUCTION_H
#define FLAME_UNWIND_INSTRUCTION_H

#include <stddef.h>
#include <stdint.h>

enum { LONGEST_INSTRUCTION = 15, MOST_EFFECTS = 3 };

/* On x86-64 only `ret` uses the link register, as the place that it pops into. */
enum frame_register { FRAME_SP, FRAME_FP, FRAME_LINK, FRAME_OTHER };

enum flow {
    FLOW_END, /* a trap, a computed jump, or not an instruction that we know */
    FLOW_NEXT,
    FLOW_CALL,      /* `distance` is 0 for a computed one */
    FLOW_BRANCH,    /* to the next instruction or by `distance` */
    FLOW_JUMP,      /* by `distance` */
    FLOW_RETURN,    /* to the link register */
    FLOW_TAIL_CALL, /* through the global offset table; returns like FLOW_RETURN */
};

struct effect {
    enum effect_kind {
        EFFECT_SET,   /* operand = base + offset; with FRAME_OTHER as the base, to anything */
        EFFECT_LOAD,  /* operand = memory[base + offset] */
        EFFECT_STORE, /* memory[base + offset] = operand */
    } kind;
    enum frame_register operand, base;
    int64_t offset;
};

struct instruction {
    size_t size;
    enum flow flow;
    int64_t distance;                    /* from the instruction's start */
    struct effect effects[MOST_EFFECTS]; /* in order */
    size_t effect_count;
};

static inline void instruction_add(struct instruction *instruction, enum effect_kind kind,
                                   enum frame_register operand, enum frame_register base,
                                   int64_t offset)
{
    if (operand != FRAME_OTHER)
        instruction->effects[instruction->effect_count++] =
            (struct effect){kind, operand, base, offset};
}

struct instruction x86_64_decode(const uint8_t *code, size_t size);

#endif
