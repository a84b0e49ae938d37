/* Finds the rule for code that has no unwind table, such as musl or hand-written assembly, by
 * following its instructions to a return and noting what they do to the stack on the way. */
#ifndef FLAME_UNWIND_TRACE_H
#define FLAME_UNWIND_TRACE_H

#include "unwind/rule_cache.h"

/* RULE_NONE or RULE_OPAQUE if no path returns in a way that can be followed. */
struct rule trace_to_return(const struct architecture *architecture, const struct code_place *place,
                            enum runtime runtime);

/* False if the instruction before the return address `caller` is a direct call, and every path from
 * its target returns without passing `callee`. */
bool trace_may_reach(const struct architecture *architecture, const struct code_place *caller,
                     const struct code_place *callee);

#endif
