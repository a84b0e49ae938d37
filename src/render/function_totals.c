#include "render/function_totals.h"

#include "profile/blocking_call.h"
#include "profile/function_table.h"

uint64_t call_own_waiting(const struct call_tree *tree, call_id call)
{
    const struct call *calls = tree->calls.items;
    uint64_t waiting = call_tree_extras(tree, call)->waiting;
    for (call_id id = calls[call].first_child; id && waiting; id = calls[id].next_sibling)
        waiting -= call_tree_extras(tree, id)->waiting;
    return waiting;
}

/* The table of one side, with each wait at its blocking call. */
static function_table table_of_side(const struct call_tree *tree, bool is_before)
{
    AUTO_FREE struct call *calls = xcalloc(tree->calls.count, sizeof *calls);
    for (call_id id = 0; id < tree->calls.count; id++) {
        calls[id] = tree->calls.items[id];
        calls[id].total = 0;
        if (is_before)
            calls[id].self = call_tree_extras(tree, id)->self_before;
        uint64_t waiting = is_before ? 0 : call_own_waiting(tree, id);
        if (waiting) {
            calls[id].self -= waiting;
            calls[blocking_call_of(tree, id)].self += waiting;
        }
    }
    for (size_t id = tree->calls.count - 1; id; id--) {
        calls[id].total += calls[id].self;
        calls[calls[id].parent].total += calls[id].total;
    }
    struct call_tree side = *tree;
    side.calls.items = calls;
    return function_table_of(&side);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct function_totals *a = left;
    const struct function_totals *b = right;
    return COMPARE(MAX(b->total, b->total_before), MAX(a->total, a->total_before))
               ?: COMPARE(b->self, a->self) ?: COMPARE(a->call, b->call);
}

function_totals_list function_totals_of(const struct call_tree *tree)
{
    AUTO_FREE function_table after = table_of_side(tree, false);
    AUTO_FREE function_table before = {0};
    if (tree->differential)
        before = table_of_side(tree, true);
    AUTO_FREE struct function_totals *by_name = xcalloc(tree->names.count, sizeof *by_name);
    array_for_each (function, &before)
        by_name[function->name] =
            (struct function_totals){.self_before = function->flat, function->cumulative};
    function_totals_list list = {0};
    array_for_each (function, &after) {
        const struct function_totals *former = &by_name[function->name];
        array_push(&list, {function->call, function->flat, function->cumulative,
                           former->self_before, former->total_before});
    }
    array_sort(&list, heaviest_first);
    return list;
}
