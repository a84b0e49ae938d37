/* Who calls whom in a call tree, wherever that happens. As in pprof, a stack counts once for each
 * pair, and a function that calls itself makes no edge. Thread roots are left out. */
#ifndef FLAME_PROFILE_CALL_GRAPH_H
#define FLAME_PROFILE_CALL_GRAPH_H

#include "profile/call_tree.h"

struct call_edge {
    string_id caller, callee; /* in the tree's `names` */
    /* The key ends here. */
    uint64_t weight;
    uint32_t open_calls;
    bool is_inlined; /* always */
};

/* Heaviest first. Release it with `free(edges.items)`. */
typedef ARRAY(struct call_edge) call_edges;

/* The edges to and from the names that `is_wanted` has true for. */
call_edges call_edges_of(const struct call_tree *tree, const bool *is_wanted);

#endif
