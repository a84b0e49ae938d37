#include "profile/call_graph.h"

struct edge_totals {
    const struct call_tree *tree;
    const bool *is_wanted;
    TABLE(struct call_edge) edges;
};

/* The edge that leads to a call, or null. */
static struct call_edge *edge_to(struct edge_totals *totals, call_id id)
{
    const struct call *call = &totals->tree->calls.items[id];
    const struct call *caller = &totals->tree->calls.items[call->parent];
    if (!call->parent || caller->kind == CALL_THREAD || caller->name == call->name ||
        !call->total || !(totals->is_wanted[caller->name] || totals->is_wanted[call->name]))
        return NULL;
    const struct call_edge edge = {caller->name, call->name, .is_inlined = true};
    uint32_t found = table_intern(&totals->edges, &edge, offsetof(struct call_edge, weight));
    return &totals->edges.items[found];
}

static void enter(void *totals, call_id id)
{
    const struct call *call = &((struct edge_totals *)totals)->tree->calls.items[id];
    struct call_edge *edge = edge_to(totals, id);
    if (!edge)
        return;
    edge->is_inlined &= call->inlined;
    if (!edge->open_calls++)
        edge->weight += call->total;
}

static void leave(void *totals, call_id id)
{
    struct call_edge *edge = edge_to(totals, id);
    if (edge)
        edge->open_calls--;
}

static int compare_edges(const void *left, const void *right)
{
    const struct call_edge *a = left;
    const struct call_edge *b = right;
    return COMPARE(b->weight, a->weight) ?: COMPARE(a->caller, b->caller)
                                         ?: COMPARE(a->callee, b->callee);
}

call_edges call_edges_of(const struct call_tree *tree, const bool *is_wanted)
{
    struct edge_totals totals = {tree, is_wanted};
    call_tree_walk(tree, enter, leave, &totals);
    free(totals.edges.index.slots);
    call_edges edges = {totals.edges.items, totals.edges.count, totals.edges.capacity};
    array_sort(&edges, compare_edges);
    return edges;
}
