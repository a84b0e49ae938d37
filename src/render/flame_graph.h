/* The layout of a flame graph: equal stacks merged, and siblings in the order of their names. */
#ifndef FLAME_RENDER_FLAME_GRAPH_H
#define FLAME_RENDER_FLAME_GRAPH_H

#include "render/layout.h"

struct graph_options {
    struct detail detail;
    double least_span;          /* the axis is this long even if the profile weighs less */
    double least_removed_share; /* in a differential tree, lighter removed code gets no room */
};

/* Code that a differential tree has lost keeps its former width, and widens its callers by that. */
void flame_graph_lay_out(const struct call_tree *tree, struct graph_options options,
                         struct box_layout *layout);

#endif
