/* What `flame top` says of each function, for a viewer that has no room for every stack. */
#ifndef FLAME_RENDER_FUNCTION_TOTALS_H
#define FLAME_RENDER_FUNCTION_TOTALS_H

#include "profile/call_tree.h"

struct function_totals {
    call_id call; /* its heaviest */
    uint64_t self, total, self_before, total_before;
};

/* By the greater of their totals, heaviest first. Release it with `free(list.items)`. */
typedef ARRAY(struct function_totals) function_totals_list;

function_totals_list function_totals_of(const struct call_tree *tree);

/* The part of a call's own weight that is waiting. */
uint64_t call_own_waiting(const struct call_tree *tree, call_id call);

#endif
