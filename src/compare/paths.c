#include "compare/paths.h"

#include <math.h>

#include "compare/kernel.h"
#include "compare/names.h"
#include "compare/owners.h"
#include "compare/statistics.h"
#include "profile/memory_metrics.h"

void paths_deinit(struct paths *paths)
{
    string_table_deinit(&paths->names);
    string_table_deinit(&paths->external_calls);
    table_deinit(&paths->tree);
    array_for_each (run, &paths->runs)
        free(run->weights.items);
    free(paths->runs.items);
    free(paths->self);
    free(paths->is_own);
}

double paths_count_samples(const struct paths *paths, const side_weights weights)
{
    return fmin(weights[BASE] / paths->sample_weights[BASE],
                weights[HEAD] / paths->sample_weights[HEAD]);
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

static path_id add_path(struct paths *paths, path_id parent, string_id name,
                        enum kernel_entry entry, enum origin origin)
{
    const struct path *caller = &paths->tree.items[parent];
    bool in_kernel = entry == KERNEL_CALL || (parent && caller->origin == ORIGIN_KERNEL);
    struct path path = {parent, name, in_kernel ? ORIGIN_KERNEL : origin, caller->depth + 1};
    path.gets_pages =
        caller->gets_pages || (entry == KERNEL_PAGE_ALLOCATOR && path.origin == ORIGIN_KERNEL);
    path.awaits_others =
        caller->awaits_others || entry == KERNEL_WAIT_FOR_CHILD || entry == KERNEL_PREEMPTION;
    path_id id = table_intern(&paths->tree, &path, offsetof(struct path, origin));
    /* A baseline may come from another folder, or be text that says less. */
    paths->tree.items[id].origin = MAX(paths->tree.items[id].origin, path.origin);
    return id;
}

static bool is_code(const char *name)
{
    return strcmp(name, MARKER_OTHER) != 0 && strcmp(name, MARKER_TRUNCATED) != 0 &&
           strcmp(name, FRAME_OF_HEAP_RECORDING) != 0;
}

/* Returns the path of each call. Markers are not code, and interrupts are the machine's doing, so
 * both count as part of the frame above them. */
static path_id *add_calls(struct paths *paths, const struct call_tree *tree,
                          const struct compare_options *options)
{
    AUTO_FREE string_id *names = match_names(tree, MATCH_ACROSS_BUILDS, &paths->names);
    AUTO_FREE enum origin *origins = find_origins(tree, options->checkouts);
    AUTO_FREE enum kernel_entry *entries = xcalloc(tree->names.count, sizeof *entries);
    for (string_id name = 1; name < tree->names.count; name++)
        entries[name] = kernel_entry_of(string_table_text(&tree->names, name));

    AUTO_FREE bool *in_interrupt = xcalloc(tree->calls.count, sizeof *in_interrupt);
    path_id *ids = xcalloc(tree->calls.count, sizeof *ids);
    for (call_id id = 1; id < tree->calls.count; id++) {
        const struct call *call = &tree->calls.items[id];
        const char *name = call_tree_name(tree, id);
        in_interrupt[id] = in_interrupt[call->parent] || entries[call->name] == KERNEL_INTERRUPT;
        ids[id] = ids[call->parent];
        bool is_folded = in_interrupt[id] && entries[call->name] != KERNEL_PREEMPTION;
        if (!is_folded && is_code(name))
            ids[id] = add_path(paths, ids[id], names[call->name], entries[call->name], origins[id]);
        paths->tree.items[ids[id]].inlined |= call->inlined;
    }
    return ids;
}

static void add_run(struct paths *paths, const struct run_tree *source, bool is_older,
                    const struct compare_options *options)
{
    const struct call_tree *tree = &source->tree;
    AUTO_FREE path_id *ids = add_calls(paths, tree, options);
    double factor = source->factor / source->batch_size;
    struct path_run run = {source->side, is_older, (double)tree->calls.items[0].total * factor,
                           source->sample_weight * factor};
    for (call_id id = 0; id < tree->calls.count; id++)
        if (tree->calls.items[id].self)
            array_push(&run.weights, {ids[id], (double)tree->calls.items[id].self * factor});
    array_push(&paths->runs, run);
    paths->run_counts[run.side] += !is_older;
}

static void take_means(struct paths *paths)
{
    paths->self = xcalloc(paths->tree.count, sizeof *paths->self);
    array_for_each (run, &paths->runs) {
        if (run->is_older)
            continue;
        double runs = (double)paths->run_counts[run->side];
        array_for_each (part, &run->weights)
            paths->self[part->path][run->side] += part->weight / runs;
        paths->total[run->side] += run->total / runs;
        paths->sample_weights[run->side] += run->sample_weight / square(runs);
    }
}

static void describe_metric(struct paths *paths, const struct run_trees *trees)
{
    paths->unit = trees->unit;
    array_for_each (run, &trees->runs) {
        const struct call_tree *tree = &run->tree;
        const struct profile *profile = tree->profile;
        paths->kind = MAX(paths->kind, tree->kind);
        if (tree->metric >= profile->metrics.count)
            continue;
        const struct metric *metric = &profile->metrics.items[tree->metric];
        const char *name = profile_text(profile, metric->name);
        paths->has_waiting |=
            tree->weight == WEIGH_BY_WALL_MICROSECONDS || metric->role == METRIC_WAITING;
        paths->is_cpu_time |=
            profile->facts[FACT_SAMPLER].known || strstr(name, "cpu") || strstr(name, "task-clock");
    }
    paths->is_cpu_time &= paths->kind == METRIC_KIND_TIME && !paths->has_waiting;
}

struct error *paths_init(struct paths *paths, const struct evidence *evidence,
                         const struct compare_options *options)
{
    string_table_init(&paths->names);
    string_table_init(&paths->external_calls);
    array_push(&paths->tree, {0});
    AUTO_RUN_TREES trees = {0};
    const struct view_options comparable = comparable_view(&options->view);
    TRY(run_trees_init(&trees, evidence->profiles, &comparable));
    describe_metric(paths, &trees);
    size_t current = evidence_current_base(evidence).count;
    for (size_t i = 0; i < trees.runs.count; i++) {
        const struct run_tree *run = &trees.runs.items[i];
        add_run(paths, run, run->side == BASE && i >= current, options);
    }
    take_means(paths);
    find_outermost(paths);
    paths_assign_owners(paths);
    return NULL;
}
