/* Evaluates the DWARF expressions of unwind tables, as libdw has parsed them. */
#ifndef FLAME_UNWIND_EXPRESSION_H
#define FLAME_UNWIND_EXPRESSION_H

#include <elfutils/libdw.h>

#include "unwind/registers.h"

enum evaluation {
    EVALUATED,
    EVALUATION_LACKS_REGISTER,
    EVALUATION_LACKS_MEMORY, /* the result is the address that is not in the copy */
    EVALUATION_INVALID,
};

struct expression_context {
    const struct registers *registers;
    unsigned pc_number; /* the DWARF register that stands for the program counter, if any */
    const struct stack_copy *stack;
    uint64_t cfa; /* the canonical frame address, once it is known */
};

/* The result is the value on top of the stack at the end. */
enum evaluation expression_evaluate(const Dwarf_Op *operations, size_t count,
                                    const struct expression_context *context, uint64_t *result);

#endif
