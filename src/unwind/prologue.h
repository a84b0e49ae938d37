/* Works out the frame pointer from the stack pointer, for a sample that lacks it: /proc gives no
 * other register of a sleeping thread. Most functions fix the distance between the two in their
 * prologue. One that calls alloca() or pushes arguments does not, so the result has to be checked.
 */
#ifndef FLAME_UNWIND_PROLOGUE_H
#define FLAME_UNWIND_PROLOGUE_H

#include "unwind/rule_cache.h"

/* How far the frame pointer lies above the stack pointer after the prologue of the function that
 * holds `place`. False if no table says where it starts, or its code does not show it. */
bool prologue_frame_size(struct rule_cache *rules, const struct architecture *architecture,
                         const struct code_place *place, uint64_t *size);

#endif
