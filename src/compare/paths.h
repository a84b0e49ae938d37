/* Every run of both sides on one call tree, with matched names and in one unit. */
#ifndef FLAME_COMPARE_PATHS_H
#define FLAME_COMPARE_PATHS_H

#include "compare/run_trees.h"

typedef uint32_t path_id;

/* A run is cut into this many blocks of equal weight: thread after thread, each in time order. */
enum { BLOCKS = 512 };

/* Path 0 is the root. A parent's id is smaller than its children's. */
struct path {
    path_id parent;
    string_id name;
    /* The key ends here. */
    enum call_kind kind;
    bool inlined;
    bool gets_pages;    /* within the kernel's page allocator */
    bool outermost;     /* no caller has the same name */
    double self[SIDES]; /* the mean of the side's runs, like `total` */
    double total[SIDES];
};

/* What a path is in a measurement; it may be several of these. */
enum role { IN_SCOPE = 1 << 0, IN_SUBJECT = 1 << 1, IN_REFERENCE = 1 << 2 };

struct portion {
    path_id path;
    uint32_t block;
    double weight;
};

struct path_run {
    enum side side;
    double sample_weight; /* what one sample weighs */
    ARRAY(struct portion) portions;
};

struct paths {
    struct string_table names;
    TABLE(struct path) tree;
    ARRAY(struct path_run) runs; /* those of base first */
    size_t run_counts[SIDES];
    bool has_blocks;              /* else a run has no timeline, and every portion is in block 0 */
    double sample_weights[SIDES]; /* what one sample adds to the side's mean */
    const char *unit;             /* borrowed from a profile, or static */
};

static inline double both(const double weight[SIDES])
{
    return weight[BASE] + weight[HEAD];
}

/* `paths` is zeroed beforehand, and needs paths_deinit() even after a failure. */
struct error *paths_init(struct paths *paths, const struct runs sides[SIDES],
                         const struct view_options *view);
void paths_deinit(struct paths *paths);

enum path_edit { PATH_KEEP, PATH_SKIP /* as if inlined */, PATH_CUT /* with its callees too */ };

/* Rebuilds the tree with one edit for each path. Weight that loses its path goes to the caller. */
void paths_edit(struct paths *paths, const enum path_edit *edits);

#endif
