#include "profile/function_table.h"

struct function_totals {
    const struct call_tree *tree;
    struct function_weight *by_name;
    const uint64_t *divisors; /* by call, with those of its callees */
    uint32_t *open_calls;     /* by name: how many are on the path from the root */
};

static void enter(void *context, call_id id)
{
    struct function_totals *totals = context;
    const struct call *calls = totals->tree->calls.items;
    const struct call *call = &calls[id];
    if (call->kind == CALL_THREAD)
        return;
    struct function_weight *entry = &totals->by_name[call->name];
    if (!entry->call || call->total > calls[entry->call].total)
        entry->call = id;
    entry->name = call->name;
    entry->flat += call->self;
    entry->flat_divisor += call_tree_extras(totals->tree, id)->divisor;
    entry->sometimes_inlined |= call->inlined;
    entry->sometimes_called |= !call->inlined;
    if (!totals->open_calls[call->name]++) {
        entry->cumulative += call->total;
        entry->cumulative_divisor += totals->divisors[id];
    }
}

static void leave(void *context, call_id id)
{
    struct function_totals *totals = context;
    const struct call *call = &totals->tree->calls.items[id];
    totals->open_calls[call->name] -= call->kind != CALL_THREAD;
}

static int compare_weights(const void *left, const void *right, void *names)
{
    const struct function_weight *a = left;
    const struct function_weight *b = right;
    return COMPARE(b->flat, a->flat)
               ?: COMPARE(b->cumulative, a->cumulative)
               ?: strcmp(string_table_text(names, a->name), string_table_text(names, b->name));
}

function_table function_table_of(const struct call_tree *tree)
{
    const struct call *calls = tree->calls.items;
    AUTO_FREE uint64_t *divisors = xcalloc(tree->calls.count, sizeof *divisors);
    for (size_t id = tree->calls.count - 1; id > 0; id--) {
        divisors[id] += call_tree_extras(tree, (call_id)id)->divisor;
        divisors[calls[id].parent] += divisors[id];
    }

    AUTO_FREE struct function_weight *by_name = xcalloc(tree->names.count, sizeof *by_name);
    AUTO_FREE uint32_t *open_calls = xcalloc(tree->names.count, sizeof *open_calls);
    call_tree_walk(tree, enter, leave,
                   &(struct function_totals){tree, by_name, divisors, open_calls});

    function_table table = {0};
    for (size_t name = 0; name < tree->names.count; name++)
        if (by_name[name].call)
            array_push(&table, by_name[name]);
    if (table.count)
        qsort_r(table.items, table.count, sizeof *table.items, compare_weights,
                (void *)&tree->names);
    return table;
}

static int by_cumulative_weight(const void *left, const void *right)
{
    const struct function_weight *a = left;
    const struct function_weight *b = right;
    return COMPARE(b->cumulative, a->cumulative) ?: COMPARE(a->name, b->name);
}

void function_table_sort_by_cumulative(function_table *table)
{
    array_sort(table, by_cumulative_weight);
}
