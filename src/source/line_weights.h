/* The weight of each line of each function, and of the code that was inlined there. It reads no
 * source. The table owns its tree, and borrows the profile. */
#ifndef FLAME_SOURCE_LINE_WEIGHTS_H
#define FLAME_SOURCE_LINE_WEIGHTS_H

#include "profile/call_tree.h"

enum { DEEPEST_INLINING = 4 };

/* Node 0 is the root. Its children are the functions, one for each file that has code of theirs,
 * heaviest first. Theirs are their lines in order, where line 0 is code without one. Below a line
 * come the lines that were inlined into it, to a depth of DEEPEST_INLINING. */
struct line_node {
    uint32_t parent;
    string_id name, file_key; /* in the table's `names` */
    uint32_t start_line, line;
    /* The key ends here. */
    uint32_t depth; /* 1 for a function, 2 for its own lines */
    /* Those of the first call that was met. */
    function_id function;
    string_id file; /* in the profile */
    module_id module;
    uint32_t first_child, next_sibling; /* 0 ends the list */
    uint64_t flat, cumulative;          /* recursion counts once */
    uint32_t open_calls;
};

struct line_weights {
    struct call_tree tree;
    struct string_table names;
    TABLE(struct line_node) nodes;
};

/* Of the view, the granularity and the direction do not count. */
struct error *line_weights_init(struct line_weights *weights, const struct profile *profile,
                                const struct view_options *view);
/* Accepts a zeroed table, and one whose initialisation failed. */
void line_weights_deinit(struct line_weights *weights);

/* As the view has it, and without `display_names`. */
const char *line_node_name(const struct line_weights *weights, const struct line_node *node);
const char *line_node_plain_name(const struct line_weights *weights, const struct line_node *node);

#endif
