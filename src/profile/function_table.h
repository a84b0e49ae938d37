/* The weight of each function of a call tree, wherever it was called from. At another granularity
 * the entries are files, lines or addresses. Thread roots are left out. */
#ifndef FLAME_PROFILE_FUNCTION_TABLE_H
#define FLAME_PROFILE_FUNCTION_TABLE_H

#include "profile/call_tree.h"

struct function_weight {
    string_id name;      /* in the tree's `names` */
    call_id call;        /* its heaviest call: for the frame (file and line), module and kind */
    uint64_t flat;       /* as the leaf */
    uint64_t cumulative; /* anywhere in the stack; recursion counts once */
    uint64_t flat_divisor, cumulative_divisor; /* as a call's `divisor` */
    bool sometimes_inlined, sometimes_called;
};

/* Sorted by flat weight, then cumulative weight, both descending, then by name. Release it with
 * `free(table.items)`. */
typedef ARRAY(struct function_weight) function_table;

function_table function_table_of(const struct call_tree *tree);
/* Heaviest first. */
void function_table_sort_by_cumulative(function_table *table);

#endif
