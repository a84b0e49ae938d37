/* What the machine code itself says about a place that no unwind table covers. */
#ifndef FLAME_UNWIND_INFER_H
#define FLAME_UNWIND_INFER_H

#include "unwind/rule_cache.h"

struct rule infer_rule(const struct architecture *architecture, const struct code_place *place,
                       enum runtime runtime);
bool infer_is_signal_return(const struct architecture *architecture,
                            const struct code_place *place);
bool infer_follows_call(const struct architecture *architecture, const struct code_place *place);

#endif
