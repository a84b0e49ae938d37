/* What unwinding starts from: a frame's registers and a copy of some of the stack. */
#ifndef FLAME_UNWIND_REGISTERS_H
#define FLAME_UNWIND_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { REGISTER_COUNT = 32, WORD_SIZE = 8 };

struct registers {
    uint64_t pc;
    uint64_t values[REGISTER_COUNT]; /* by DWARF number */
    uint32_t known;                  /* a bit for each value */
    /* Likewise, for values that a callee was free to overwrite and may have left alone. */
    uint32_t unconfirmed;
};

static inline bool registers_has(const struct registers *registers, uint64_t number)
{
    return number < REGISTER_COUNT && (registers->known >> number & 1);
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= 1U << number;
}

struct stack_copy {
    uint64_t start; /* the runtime address of the first byte */
    const uint8_t *bytes;
    size_t size;
};

static inline bool stack_copy_read(const struct stack_copy *stack, uint64_t address, uint64_t *word)
{
    uint64_t offset = address - stack->start;
    if (offset >= stack->size || stack->size - offset < WORD_SIZE)
        return false;
    memcpy(word, stack->bytes + offset, WORD_SIZE);
    return true;
}

#endif
