#include "compare/reshape.h"

#include <math.h>

enum { MOST_PASSES = 6, FEWEST_SAMPLES = 5 };

#define LEAST_SHARE 0.0025
/* What is lost and what is gained are taken for the same work within this factor. */
#define GREATEST_IMBALANCE 2.0

struct edge {
    string_id caller, callee;
    /* The key ends here. */
    double weight[SIDES];
};

struct function_shape {
    double self[SIDES];
    double one_sided[SIDES]; /* through callees that it has on this side only */
    bool is_on[SIDES];
    bool calls_one_sided_function;
};

struct shape {
    TABLE(struct edge) edges;
    struct function_shape *functions; /* by name */
    double least_weight;
};

static void shape_deinit(struct shape *shape)
{
    table_deinit(&shape->edges);
    free(shape->functions);
}

static struct edge *edge_of(struct shape *shape, const struct paths *paths, const struct path *path)
{
    const struct edge key = {paths->tree.items[path->parent].name, path->name};
    uint32_t id = table_intern(&shape->edges, &key, offsetof(struct edge, weight));
    return &shape->edges.items[id];
}

static bool is_one_sided(const struct shape *shape, const struct edge *edge)
{
    return !fmin(edge->weight[BASE], edge->weight[HEAD]) &&
           fmax(edge->weight[BASE], edge->weight[HEAD]) >= shape->least_weight;
}

static bool is_on_both_sides(const struct shape *shape, string_id name)
{
    return shape->functions[name].is_on[BASE] && shape->functions[name].is_on[HEAD];
}

static void shape_init(struct shape *shape, const struct paths *paths)
{
    const struct path *root = paths->tree.items;
    *shape = (struct shape){.functions = xcalloc(paths->names.count, sizeof *shape->functions)};
    shape->least_weight =
        fmax(LEAST_SHARE * fmin(root->total[BASE], root->total[HEAD]),
             FEWEST_SAMPLES * fmax(paths->sample_weights[BASE], paths->sample_weights[HEAD]));
    array_for_each (path, &paths->tree) {
        struct function_shape *function = &shape->functions[path->name];
        struct edge *edge = path == root ? NULL : edge_of(shape, paths, path);
        for (enum side side = BASE; side < SIDES; side++) {
            function->self[side] += path->self[side];
            function->is_on[side] |= path->total[side] > 0;
            if (edge)
                edge->weight[side] = path->outermost ? edge->weight[side] + path->total[side]
                                                     : fmax(edge->weight[side], path->total[side]);
        }
    }
    array_for_each (edge, &shape->edges) {
        struct function_shape *caller = &shape->functions[edge->caller];
        if (!is_one_sided(shape, edge))
            continue;
        caller->one_sided[BASE] += edge->weight[BASE];
        caller->one_sided[HEAD] += edge->weight[HEAD];
        caller->calls_one_sided_function |= !is_on_both_sides(shape, edge->callee);
    }
}

/* `speed` is how much longer the same work takes in head. */
static bool is_balanced(const struct function_shape *caller, double speed)
{
    double growth = caller->self[HEAD] - speed * caller->self[BASE];
    double lost = speed * caller->one_sided[BASE] + fmax(-growth, 0);
    double gained = caller->one_sided[HEAD] + fmax(growth, 0);
    return fmax(lost, gained) <= GREATEST_IMBALANCE * fmin(lost, gained);
}

/* A name that only one side has can simply be skipped. One that was inlined in some places must
 * stay in the others, so its callees here cannot be matched and are cut. */
static enum path_edit choose_edit(const struct shape *shape, const struct edge *edge, double speed)
{
    const struct function_shape *caller = &shape->functions[edge->caller];
    if (!is_one_sided(shape, edge) || !(is_balanced(caller, 1) || is_balanced(caller, speed)))
        return PATH_KEEP;
    if (!is_on_both_sides(shape, edge->callee))
        return PATH_SKIP;
    return caller->calls_one_sided_function ? PATH_KEEP : PATH_CUT;
}

static bool edit_once(struct paths *paths)
{
    AUTO(shape_deinit) struct shape shape;
    shape_init(&shape, paths);
    double speed = paths->tree.items[0].total[HEAD] / paths->tree.items[0].total[BASE];
    AUTO_FREE enum path_edit *edits = xcalloc(paths->tree.count, sizeof *edits);
    bool any = false;
    for (path_id id = 1; id < paths->tree.count; id++) {
        edits[id] = choose_edit(&shape, edge_of(&shape, paths, &paths->tree.items[id]), speed);
        any |= edits[id] != PATH_KEEP;
    }
    if (any)
        paths_edit(paths, edits);
    return any;
}

void paths_undo_reshaping(struct paths *paths)
{
    for (int pass = 0; pass < MOST_PASSES && edit_once(paths);)
        pass++;
}
