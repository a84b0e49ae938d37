/* Where in the source a call tree's weight lies. File names are the profile's, and live as long. */
#ifndef FLAME_SOURCE_HOT_LINES_H
#define FLAME_SOURCE_HOT_LINES_H

#include "profile/call_tree.h"

struct source_position {
    const char *file; /* empty where unknown */
    uint32_t line;    /* 0 where unknown */
};

/* Where the call's function starts or, if that is unknown, the line of the call. */
struct source_position source_position_of_function(const struct call_tree *tree, call_id call);

struct line_weight {
    struct source_position place;
    uint64_t flat, cumulative; /* as in function_table.h */
};

/* Release it with `free(table.items)`. */
typedef ARRAY(struct line_weight) line_table;

/* Sorted by cumulative weight, descending. The tree has GRANULARITY_LINES. */
line_table hot_lines_of(const struct call_tree *tree);

#endif
