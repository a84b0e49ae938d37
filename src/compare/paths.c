#include "compare/paths.h"

#include <math.h>

#include "compare/names.h"
#include "compare/statistics.h"

void paths_deinit(struct paths *paths)
{
    string_table_deinit(&paths->names);
    table_deinit(&paths->tree);
    array_for_each (run, &paths->runs)
        free(run->portions.items);
    free(paths->runs.items);
}

static path_id intern_path(struct paths *paths, path_id parent, const struct path *like)
{
    const struct path path = {parent, like->name, like->kind, like->inlined, like->gets_pages};
    return table_intern(&paths->tree, &path, offsetof(struct path, kind));
}

static void find_outermost(struct paths *paths)
{
    struct path *tree = paths->tree.items;
    AUTO_FREE path_id *first_child = xcalloc(paths->tree.count, sizeof(path_id));
    AUTO_FREE path_id *next_sibling = xcalloc(paths->tree.count, sizeof(path_id));
    AUTO_FREE uint32_t *open_calls = xcalloc(paths->names.count, sizeof(uint32_t));
    for (path_id id = 1; id < paths->tree.count; id++) {
        next_sibling[id] = first_child[tree[id].parent];
        first_child[tree[id].parent] = id;
    }
    for (path_id id = first_child[0]; id;) {
        tree[id].outermost = !open_calls[tree[id].name]++;
        path_id next = first_child[id];
        for (; id && !next; id = tree[id].parent) {
            open_calls[tree[id].name]--;
            next = next_sibling[id];
        }
        id = next;
    }
}

static void sum_up(struct paths *paths)
{
    struct path *tree = paths->tree.items;
    array_for_each (run, &paths->runs)
        array_for_each (portion, &run->portions)
            tree[portion->path].self[run->side] +=
                portion->weight / (double)paths->run_counts[run->side];
    for (size_t id = paths->tree.count; id--;) {
        for (enum side side = BASE; side < SIDES; side++) {
            tree[id].total[side] += tree[id].self[side];
            if (id)
                tree[tree[id].parent].total[side] += tree[id].total[side];
        }
    }
    find_outermost(paths);
}

void paths_edit(struct paths *paths, const enum path_edit *edits)
{
    size_t count = paths->tree.count;
    AUTO_FREE struct path *old = TAKE(paths->tree.items);
    AUTO_FREE path_id *ids = xcalloc(count, sizeof *ids);
    AUTO_FREE bool *is_cut = xcalloc(count, sizeof *is_cut);
    table_deinit(&paths->tree);
    array_push(&paths->tree, {0});
    for (path_id id = 1; id < count; id++) {
        path_id parent = ids[old[id].parent];
        is_cut[id] = is_cut[old[id].parent] || edits[id] == PATH_CUT;
        ids[id] =
            is_cut[id] || edits[id] == PATH_SKIP ? parent : intern_path(paths, parent, &old[id]);
    }
    array_for_each (run, &paths->runs)
        array_for_each (portion, &run->portions)
            portion->path = ids[portion->path];
    sum_up(paths);
}

/* Returns the path of each call. Markers are not code, and nothing is blamed on them. */
static path_id *add_calls(struct paths *paths, const struct call_tree *tree)
{
    AUTO_FREE string_id *names = match_names(tree, MATCH_ACROSS_BUILDS, &paths->names);
    path_id *ids = xcalloc(tree->calls.count, sizeof *ids);
    for (call_id id = 1; id < tree->calls.count; id++) {
        const struct call *call = &tree->calls.items[id];
        const char *name = call_tree_name(tree, id);
        const struct path path = {0, names[call->name], call->kind, call->inlined};
        bool is_marker = !strcmp(name, MARKER_OTHER) || !strcmp(name, MARKER_TRUNCATED);
        ids[id] = is_marker ? ids[call->parent] : intern_path(paths, ids[call->parent], &path);
        /* The run that came first may be text, which does not tell. */
        paths->tree.items[ids[id]].inlined |= call->inlined;
    }
    return ids;
}

/* Folded text has only its line numbers for times. */
static bool has_real_times(const struct profile *profile)
{
    enum { LEAST_MEAN_GAP = 100 };
    uint64_t end = 0;
    array_for_each (moment, &profile->timeline)
        end = MAX(end, moment->time);
    return end > LEAST_MEAN_GAP * profile->timeline.count;
}

static void add_blocks(struct path_run *run, const struct call_tree *tree, const path_id *ids,
                       double factor)
{
    const struct profile *profile = tree->profile;
    /* By thread: the weight that comes before its next moment. */
    AUTO_FREE double *positions = xcalloc(profile->threads.count + 1, sizeof *positions);
    array_for_each (moment, &profile->timeline)
        if (tree->row_calls[moment->row] != TABLE_ABSENT)
            positions[profile->rows.items[moment->row].thread + 1] +=
                (double)call_tree_moment_weight(tree, moment);
    for (size_t thread = 0; thread < profile->threads.count; thread++)
        positions[thread + 1] += positions[thread];
    double block_weight = fmax(positions[profile->threads.count], 1) / BLOCKS;

    AUTO_FREE size_t *latest = xcalloc(profile->rows.count, sizeof *latest); /* portions, from 1 */
    array_for_each (moment, &profile->timeline) {
        call_id call = tree->row_calls[moment->row];
        if (call == TABLE_ABSENT)
            continue;
        double weight = (double)call_tree_moment_weight(tree, moment);
        double *position = &positions[profile->rows.items[moment->row].thread];
        uint32_t block = MIN((uint32_t)((*position + weight / 2) / block_weight), BLOCKS - 1);
        *position += weight;
        if (!latest[moment->row] || run->portions.items[latest[moment->row] - 1].block != block) {
            array_push(&run->portions, {ids[call], block, 0});
            latest[moment->row] = run->portions.count;
        }
        run->portions.items[latest[moment->row] - 1].weight += weight * factor;
    }
}

static void add_run(struct paths *paths, const struct run_tree *source)
{
    const struct call_tree *tree = &source->tree;
    enum side side = source->side;
    double factor = source->factor;
    AUTO_FREE path_id *ids = add_calls(paths, tree);
    struct path_run run = {side, source->sample_weight * factor};
    if (paths->has_blocks)
        add_blocks(&run, tree, ids, factor);
    for (call_id id = 0; !paths->has_blocks && id < tree->calls.count; id++)
        if (tree->calls.items[id].self)
            array_push(&run.portions, {ids[id], 0, (double)tree->calls.items[id].self * factor});
    array_push(&paths->runs, run);
    paths->sample_weights[side] += run.sample_weight / square((double)paths->run_counts[side]);
}

struct error *paths_init(struct paths *paths, const struct runs sides[SIDES],
                         const struct view_options *view)
{
    string_table_init(&paths->names);
    array_push(&paths->tree, {0});
    AUTO_RUN_TREES trees = {0};
    const struct view_options comparable = comparable_view(view);
    TRY(run_trees_init(&trees, sides, &comparable));
    paths->unit = trees.unit;
    paths->run_counts[BASE] = sides[BASE].count;
    paths->run_counts[HEAD] = sides[HEAD].count;
    paths->has_blocks = true;
    array_for_each (run, &trees.runs)
        paths->has_blocks &= has_real_times(run->tree.profile);
    array_for_each (run, &trees.runs)
        add_run(paths, run);
    sum_up(paths);
    return NULL;
}
