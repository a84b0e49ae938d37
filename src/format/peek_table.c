#include "format/peek_table.h"

#include "base/short_name.h"
#include "base/text.h"
#include "format/table_text.h"
#include "profile/call_graph.h"
#include "profile/function_choice.h"
#include "profile/function_table.h"

/* An edge as one of its two functions sees it. */
struct neighbour {
    uint32_t rank; /* of that function among the chosen */
    bool is_callee;
    const struct call_edge *edge;
};

typedef ARRAY(struct neighbour) neighbour_list;

static int compare_neighbours(const void *left, const void *right)
{
    const struct neighbour *a = left;
    const struct neighbour *b = right;
    return COMPARE(a->rank, b->rank) ?: COMPARE(a->is_callee, b->is_callee)
                                     ?: COMPARE(a->edge, b->edge);
}

/* Leaves the functions that are meant in the table, heaviest first. */
static struct error *choose(const struct call_tree *tree, const char *text, function_table *table)
{
    const struct profile *profile = tree->profile;
    function_table_sort_by_cumulative(table);
    AUTO_FREE function_options options = {0};
    for (uint32_t i = 0; i < table->count && table->items[i].cumulative; i++) {
        const struct frame *frame =
            &profile->frames.items[tree->calls.items[table->items[i].call].frame];
        array_push(&options,
                   {string_table_text(&tree->names, table->items[i].name),
                    profile_text(profile, profile->functions.items[frame->function].name), i});
    }
    TRY(function_options_choose(&options, text));
    table->count = 0;
    array_for_each (option, &options)
        table->items[table->count++] = table->items[option->id];
    return NULL;
}

static neighbour_list find_neighbours(const struct call_tree *tree, const function_table *chosen,
                                      call_edges *edges)
{
    AUTO_FREE bool *is_chosen = xcalloc(tree->names.count, sizeof *is_chosen);
    AUTO_FREE uint32_t *ranks = xcalloc(tree->names.count, sizeof *ranks);
    for (uint32_t rank = 0; rank < chosen->count; rank++) {
        is_chosen[chosen->items[rank].name] = true;
        ranks[chosen->items[rank].name] = rank;
    }
    *edges = call_edges_of(tree, is_chosen);
    neighbour_list neighbours = {0};
    array_for_each (edge, edges) {
        if (is_chosen[edge->callee])
            array_push(&neighbours, {ranks[edge->callee], false, edge});
        if (is_chosen[edge->caller])
            array_push(&neighbours, {ranks[edge->caller], true, edge});
    }
    array_sort(&neighbours, compare_neighbours);
    return neighbours;
}

static void append_neighbour(struct buffer *out, const struct call_tree *tree,
                             const struct call_edge *edge, uint64_t whole, const char *name)
{
    buffer_printf(out, "  %*s %6.2f%%  ", WEIGHT_WIDTH,
                  table_weight(tree->scale, tree->decimals, edge->weight).text,
                  table_percent(edge->weight, whole));
    text_append_log_line(out, name);
    buffer_append_text(out, edge->is_inlined ? " (inline)\n" : "\n");
}

/* `names` has those of the chosen functions, and then those of the neighbours. */
static void append_functions(struct buffer *out, const struct call_tree *tree,
                             const function_table *chosen, const neighbour_list *neighbours,
                             const string_list *names)
{
    size_t next = 0;
    for (uint32_t rank = 0; rank < chosen->count; rank++) {
        const struct function_weight *function = &chosen->items[rank];
        table_append_function(out, tree, function->flat, function->cumulative, names->items[rank]);
        buffer_append_byte(out, '\n');
        for (size_t first = next; next < neighbours->count && neighbours->items[next].rank == rank;
             next++) {
            const struct neighbour *neighbour = &neighbours->items[next];
            if (next == first || neighbour->is_callee != neighbour[-1].is_callee)
                buffer_append_text(out, neighbour->is_callee ? "  callees\n" : "  callers\n");
            append_neighbour(out, tree, neighbour->edge, function->cumulative,
                             names->items[chosen->count + next]);
        }
    }
}

struct error *peek_table_write(const struct profile *profile, const struct view_options *view,
                               const struct peek_options *options, struct buffer *out)
{
    struct view_options shown = *view;
    shown.display_names = shown.waits_at_blocking_call = true;
    AUTO_CALL_TREE tree = {0};
    TRY(call_tree_init(&tree, profile, &shown));
    AUTO_FREE function_table chosen = function_table_of(&tree);
    TRY(choose(&tree, options->functions, &chosen));
    if (!chosen.count)
        return NULL;
    AUTO_FREE call_edges edges = {0};
    AUTO_FREE neighbour_list neighbours = find_neighbours(&tree, &chosen, &edges);

    AUTO_FREE string_list names = {0};
    array_for_each (function, &chosen)
        array_push(&names, string_table_text(&tree.names, function->name));
    array_for_each (other, &neighbours)
        array_push(&names, string_table_text(&tree.names, other->is_callee ? other->edge->callee
                                                                           : other->edge->caller));
    if (!options->full_names)
        names_shorten(&names, &tree.names);
    buffer_append_text(out, out->size ? "\n" : "");
    table_append_heading(out, &tree, tree.calls.items[0].total, false);
    append_functions(out, &tree, &chosen, &neighbours, &names);
    return NULL;
}
