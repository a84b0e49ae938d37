/* The call trees of both sides' runs, and how to bring their weights into one unit. */
#ifndef FLAME_COMPARE_RUN_TREES_H
#define FLAME_COMPARE_RUN_TREES_H

#include "compare/compare.h"

struct run_tree {
    enum side side;
    double batch_size;
    struct call_tree tree;
    double sample_weight; /* in the tree's weights; estimated where the input does not say */
    double factor;        /* from the tree's weights to the common unit */
};

struct run_trees {
    ARRAY(struct run_tree) runs; /* those of base first */
    const char *unit;            /* borrowed from a profile, or static */
};

#define AUTO_RUN_TREES AUTO(run_trees_deinit) struct run_trees

/* `trees` is zeroed beforehand, and needs run_trees_deinit() even after a failure. */
struct error *run_trees_init(struct run_trees *trees, const struct runs sides[SIDES],
                             const struct view_options *view);
void run_trees_deinit(struct run_trees *trees);

/* The view in which runs are compared. It leaves out threads, since two builds of a program often
 * have different names. */
struct view_options comparable_view(const struct view_options *view);

#endif
