#include "render/flame_graph.h"

static double *differential_widths(const struct call_tree *tree, double least_removed_share)
{
    const struct call *calls = tree->calls.items;
    double least_removed = least_removed_share * (double)call_tree_extras(tree, 0)->total_before;
    double *widths = xcalloc(tree->calls.count, sizeof *widths);
    for (call_id id = (call_id)tree->calls.count; id--;) {
        const struct call *call = &calls[id];
        widths[id] = call->total ? widths[id] + (double)call->self
                                 : (double)call_tree_extras(tree, id)->total_before;
        if (!call->total && calls[call->parent].total && widths[id] < least_removed)
            widths[id] = 0;
        if (id)
            widths[call->parent] += widths[id];
    }
    return widths;
}

static double call_width(const struct call_tree *tree, const double *widths, size_t call)
{
    return widths ? widths[call] : (double)tree->calls.items[call].total;
}

/* A call whose children are being placed. */
struct parent {
    call_id next_child;
    double position;
};

void flame_graph_lay_out(const struct call_tree *tree, struct graph_options options,
                         struct box_layout *layout)
{
    const struct call *calls = tree->calls.items;
    AUTO_FREE double *widths =
        tree->differential ? differential_widths(tree, options.least_removed_share) : NULL;
    layout->span = MAX(call_width(tree, widths, 0), options.least_span);
    struct width_histogram histogram = {0};
    for (size_t call = 0; call < tree->calls.count; call++)
        histogram.counts[width_rank(call_width(tree, widths, call))]++;
    double least_width = layout_least_width(options.detail, &histogram, layout->span);

    array_push(&layout->boxes,
               {0, layout->span, calls[0].total, call_tree_extras(tree, 0)->waiting});
    AUTO_ARRAY(struct parent) parents = {0};
    array_push(&parents, {calls[0].first_child, 0});
    while (parents.count) {
        struct parent *parent = &parents.items[parents.count - 1];
        call_id id = parent->next_child;
        if (!id) {
            parents.count--;
            continue;
        }
        const struct call *call = &calls[id];
        double width = call_width(tree, widths, id);
        const struct box box = {.start = parent->position,
                                .end = parent->position + width,
                                .total = call->total,
                                .waiting = call_tree_extras(tree, id)->waiting,
                                .call = id,
                                .depth = (uint32_t)parents.count};
        *parent = (struct parent){call->next_sibling, box.end};
        if (width == 0)
            continue;
        if (width < least_width) {
            layout_omit(layout, &box);
        } else {
            array_push(&layout->boxes, box);
            array_push(&parents, {call->first_child, box.start});
        }
    }
}
