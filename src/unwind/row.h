/* One row of an unwind table: where the caller's registers are at one place in the code. */
#ifndef FLAME_UNWIND_ROW_H
#define FLAME_UNWIND_ROW_H

#include "unwind/architecture.h"
#include "unwind/expression.h"
#include "unwind/rule.h"

/* The smallest rule that finds the return address and the stack and frame pointers. */
struct rule row_reduce(const struct architecture *architecture, Dwarf_Frame *row);

struct row_result {
    struct registers caller;
    uint64_t address; /* where the return address was (0 for a register), or what the copy lacks */
};

/* Recovers all the registers that can be. Caller-saved ones that the row does not mention are
 * passed on as unconfirmed. */
enum evaluation row_evaluate(const struct architecture *architecture, Dwarf_Frame *row,
                             const struct registers *registers, const struct stack_copy *stack,
                             struct row_result *result);

#endif
