#include "profile/call_tree.h"

#include "base/units.h"
#include "profile/blocking_call.h"
#include "profile/frame_text.h"
#include "profile/overloads.h"

/* Every thread name, inlined frame and reversal multiplies a profile's stacks, so a small file
 * could otherwise ask for any amount of memory and time. */
enum { MOST_CALLS = 1 << 24, MOST_STEPS = 1 << 28 };

/* Where a stack ends under one root frame. */
struct placement {
    call_id root_plus_one, call;
};

struct tree_builder {
    struct call_tree *tree;
    const struct view_options *options;
    struct frame_texts texts;
    struct placement *placements; /* by stack */
    ARRAY(stack_id) path;
    uint64_t steps; /* frames placed, new or not */
};

static void builder_deinit(struct tree_builder *builder)
{
    frame_texts_deinit(&builder->texts);
    free(builder->placements);
    free(builder->path.items);
}

/* A tree that has passed its limit takes no more calls, and is refused at the end. */
static bool is_full(const struct call_tree *tree)
{
    return tree->calls.count > MOST_CALLS;
}

static call_id intern_call(struct call_tree *tree, const struct call *call)
{
    if (is_full(tree))
        return 0;
    return table_intern_child(&tree->calls, call, offsetof(struct call, frame), call->parent);
}

static bool is_too_large(const struct tree_builder *builder)
{
    return is_full(builder->tree) || builder->steps > MOST_STEPS;
}

static call_id place_location(struct tree_builder *builder, call_id root, call_id caller,
                              location_id location)
{
    struct frame_text_range range = frame_texts_of_location(&builder->texts, location);
    builder->steps += range.count;
    for (uint32_t i = 0; i < range.count; i++) {
        const struct frame_text *text = &builder->texts.texts.items[range.start + i];
        if (text->starts_stack)
            caller = root;
        if (builder->options->collapse_recursion && caller != root &&
            builder->tree->calls.items[caller].name == text->name)
            continue;
        caller =
            intern_call(builder->tree, &(struct call){caller, text->name, text->frame, text->module,
                                                      text->kind, text->inlined});
    }
    return caller;
}

static call_id place_stack(struct tree_builder *builder, call_id root, stack_id stack)
{
    const struct stack *stacks = builder->tree->profile->stacks.items;
    if (!stack && !root)
        return place_location(builder, 0, 0, 0);
    for (; stack && builder->placements[stack].root_plus_one != root + 1;
         stack = stacks[stack].caller)
        array_push(&builder->path, stack);
    call_id call = stack ? builder->placements[stack].call : root;
    while (builder->path.count && !is_too_large(builder)) {
        stack = builder->path.items[--builder->path.count];
        call = place_location(builder, root, call, stacks[stack].location);
        builder->placements[stack] = (struct placement){root + 1, call};
    }
    return call;
}

static call_id place_root(struct call_tree *tree, call_id parent, string_id name)
{
    return name ? intern_call(tree, &(struct call){parent, name, .kind = CALL_THREAD}) : parent;
}

static call_id place_thread(struct tree_builder *builder, thread_id thread)
{
    call_id part = place_root(builder->tree, 0, frame_texts_of_part(&builder->texts, thread));
    return place_root(builder->tree, part, frame_texts_of_thread(&builder->texts, thread));
}

enum call_kind call_kind_of_module(const struct module *module)
{
    static const enum call_kind kinds[] = {
        [MODULE_PROGRAM] = CALL_PROGRAM, [MODULE_LIBRARY] = CALL_LIBRARY,
        [MODULE_KERNEL] = CALL_KERNEL,   [MODULE_JIT] = CALL_JIT,
        [MODULE_MARKER] = CALL_MARKER,
    };
    return module->kind < LENGTH_OF(kinds) ? kinds[module->kind] : CALL_UNKNOWN;
}

uint64_t call_tree_moment_weight(const struct call_tree *tree, const struct moment *moment)
{
    return weighing_apply(tree->weight, moment->count, moment->total);
}

const char *call_tree_function_name(const struct call_tree *tree, function_id function)
{
    if (tree->overloads && tree->overloads[function])
        return string_table_text(&tree->names, tree->overloads[function]);
    return profile_text(tree->profile, tree->profile->functions.items[function].name);
}

void call_tree_walk(const struct call_tree *tree, call_visitor *enter, call_visitor *leave,
                    void *context)
{
    const struct call *calls = tree->calls.items;
    for (call_id id = calls[0].first_child; id;) {
        enter(context, id);
        call_id next = calls[id].first_child;
        for (; id && !next; id = calls[id].parent) {
            leave(context, id);
            next = calls[id].next_sibling;
        }
        id = next;
    }
}

static bool is_shown(const struct call_tree *tree, const struct row *row)
{
    const struct weighing weighing = {tree->metric, tree->weight};
    return (weighing_includes(&weighing, tree->profile, row) ||
            row_traits(tree->profile, row)->is_baseline) &&
           weighing_apply(tree->weight, row->count, row->total);
}

/* A mean is per sample or, as in pprof, per unit of the first sample type. */
static uint64_t divisor_of(const struct call_tree *tree, const struct row *row)
{
    if (tree->profile->metrics.items[tree->metric].count_is_known)
        return row->metric == tree->metric ? row->count : 0;
    return row->metric == 0 ? row->total : 0;
}

/* For changing them. The pointer is valid until a later call's are asked for. */
static struct call_extras *extras_of(struct call_tree *tree, call_id call)
{
    while (tree->extras.count <= call)
        array_push(&tree->extras, {0});
    return &tree->extras.items[call];
}

static void add_row(struct call_tree *tree, const struct row *row, call_id call)
{
    uint64_t weight = weighing_apply(tree->weight, row->count, row->total);
    if (row->metric != tree->metric && row_traits(tree->profile, row)->is_baseline)
        extras_of(tree, call)->self_before += weight;
    else
        tree->calls.items[call].self += weight;
    if (row_traits(tree->profile, row)->is_off_cpu)
        extras_of(tree, call)->waiting += weight;
}

/* The numbers below `count`, ordered by their keys, which are below `key_limit`. Stable. */
static uint32_t *order_by_key(const uint32_t *keys, size_t count, size_t key_limit)
{
    AUTO_FREE uint32_t *starts = xcalloc(key_limit + 1, sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[keys[i] + 1]++;
    for (size_t key = 1; key < key_limit; key++)
        starts[key] += starts[key - 1];
    uint32_t *order = xcalloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[starts[keys[i]]++] = (uint32_t)i;
    return order;
}

/* Rows go root by root, so that each stack is walked once per root. */
static void place_rows(struct tree_builder *builder)
{
    struct call_tree *tree = builder->tree;
    const struct row *rows = tree->profile->rows.items;
    size_t row_count = tree->profile->rows.count;
    bool mean = builder->options->mean;
    AUTO_FREE call_id *thread_roots = xcalloc(tree->profile->threads.count, sizeof *thread_roots);
    AUTO_FREE call_id *roots = xcalloc(row_count, sizeof *roots);
    for (row_id id = 0; id < row_count; id++) {
        call_id *root = &thread_roots[rows[id].thread];
        if (!*root && (mean || is_shown(tree, &rows[id])))
            *root = place_thread(builder, rows[id].thread);
        roots[id] = *root;
    }
    AUTO_FREE row_id *order = order_by_key(roots, row_count, tree->calls.count);
    for (size_t i = 0; i < row_count && !is_too_large(builder); i++) {
        const struct row *row = &rows[order[i]];
        bool shown = is_shown(tree, row);
        uint64_t divisor = mean ? divisor_of(tree, row) : 0;
        tree->row_calls[order[i]] = TABLE_ABSENT;
        if (!shown && !divisor)
            continue;
        call_id call = place_stack(builder, roots[order[i]], row->stack);
        if (builder->options->waits_at_blocking_call && row_traits(tree->profile, row)->is_off_cpu)
            call = blocking_call_of(tree, call);
        if (divisor)
            extras_of(tree, call)->divisor += divisor;
        if (shown) {
            add_row(tree, row, call);
            tree->row_calls[order[i]] = call;
        }
    }
}

static call_id place_reversed(struct tree_builder *builder, const struct call_tree *forward,
                              call_id leaf)
{
    struct call_tree *tree = builder->tree;
    call_id call = 0;
    for (call_id id = leaf; id; id = forward->calls.items[id].parent) {
        const struct call *from = &forward->calls.items[id];
        call = intern_call(tree, &(struct call){call, from->name, from->frame, from->module,
                                                from->kind, from->inlined});
        builder->steps++;
    }
    tree->calls.items[call].self = forward->calls.items[leaf].self;
    if (leaf < forward->extras.count)
        *extras_of(tree, call) = forward->extras.items[leaf];
    return call;
}

static void reverse(struct tree_builder *builder)
{
    struct call_tree *tree = builder->tree;
    AUTO_CALL_TREE forward = {.calls = tree->calls, .extras = tree->extras};
    memset(&tree->calls, 0, sizeof tree->calls);
    memset(&tree->extras, 0, sizeof tree->extras);
    AUTO_FREE call_id *reversed = xcalloc(forward.calls.count, sizeof *reversed);
    array_push(&tree->calls, {0});
    for (row_id row = 0; row < tree->profile->rows.count && !is_too_large(builder); row++) {
        call_id leaf = tree->row_calls[row];
        if (leaf == TABLE_ABSENT)
            continue;
        if (!reversed[leaf])
            reversed[leaf] = place_reversed(builder, &forward, leaf);
        tree->row_calls[row] = reversed[leaf];
    }
}

static void take_means(struct call_tree *tree)
{
    for (call_id id = 0; id < tree->extras.count; id++) {
        struct call_extras *extras = &tree->extras.items[id];
        tree->calls.items[id].self /= MAX(extras->divisor, 1);
        extras->waiting /= MAX(extras->divisor, 1);
    }
}

static void sum_extras(struct call_tree *tree)
{
    for (size_t id = tree->extras.count; id-- > 0;) {
        struct call_extras *extras = &tree->extras.items[id];
        extras->total_before += extras->self_before;
        if (!id)
            break;
        struct call_extras *parent = &tree->extras.items[tree->calls.items[id].parent];
        parent->total_before += extras->total_before;
        parent->waiting += extras->waiting;
    }
}

static int compare_names(const void *left, const void *right, void *names)
{
    return strcmp(string_table_text(names, *(const string_id *)left),
                  string_table_text(names, *(const string_id *)right));
}

/* Each name's place in byte order. */
static uint32_t *rank_names(struct string_table *names)
{
    AUTO_FREE string_id *sorted = xcalloc(names->count, sizeof *sorted);
    for (string_id id = 0; id < names->count; id++)
        sorted[id] = id;
    qsort_r(sorted, names->count, sizeof *sorted, compare_names, names);
    uint32_t *ranks = xcalloc(names->count, sizeof *ranks);
    for (uint32_t rank = 0; rank < names->count; rank++)
        ranks[sorted[rank]] = rank;
    return ranks;
}

/* A call's name rank above its id. */
typedef ARRAY(uint64_t) sort_keys;

static void sort_children(struct call *calls, call_id parent, const uint32_t *name_ranks,
                          sort_keys *keys)
{
    keys->count = 0;
    for (call_id id = calls[parent].first_child; id; id = calls[id].next_sibling)
        array_push(keys, (uint64_t)name_ranks[calls[id].name] << 32 | id);
    array_sort(keys, ascending_uint64s);
    call_id *link = &calls[parent].first_child;
    array_for_each (key, keys) {
        *link = (call_id)*key;
        link = &calls[*link].next_sibling;
    }
    *link = 0;
}

/* Sums the totals and links the children, in one pass from the leaves. */
static void complete_calls(struct call_tree *tree)
{
    struct call *calls = tree->calls.items;
    AUTO_FREE uint32_t *name_ranks = rank_names(&tree->names);
    AUTO_FREE sort_keys keys = {0};
    for (call_id id = (call_id)tree->calls.count; id-- > 0;) {
        struct call *call = &calls[id];
        call->total += call->self;
        if (call->first_child && calls[call->first_child].next_sibling)
            sort_children(calls, id, name_ranks, &keys);
        if (!id)
            break;
        struct call *parent = &calls[call->parent];
        parent->total += call->total;
        call->next_sibling = parent->first_child;
        parent->first_child = id;
    }
}

static struct error *choose_weights(struct call_tree *tree, const struct view_options *options)
{
    const struct profile *profile = tree->profile;
    const char *sample_index = options->sample_index;
    /* The mean number of samples in a sample would tell nothing. */
    if (options->mean && !sample_index && profile->metrics.count)
        sample_index = profile_text(profile, profile->metrics.items[profile->default_metric].name);
    struct weighing weighing;
    TRY(weighing_choose(profile, sample_index, &weighing));
    tree->metric = weighing.metric;
    tree->weight = weighing.weight;
    tree->kind = weighing.kind;
    tree->weight_name = weighing.name;
    tree->scale = weighing.scale;
    tree->unit = weighing.unit;
    tree->decimals = weighing.decimals;
    tree->nanoseconds_per_unit = weighing.nanoseconds_per_unit;
    array_for_each (metric, &profile->metrics)
        tree->differential |=
            metric_traits(metric)->is_baseline && metric != &profile->metrics.items[tree->metric];
    return NULL;
}

struct error *call_tree_init(struct call_tree *tree, const struct profile *profile,
                             const struct view_options *options)
{
    *tree = (struct call_tree){.profile = profile};
    TRY(choose_weights(tree, options));
    string_table_init(&tree->names);
    array_reserve(&tree->calls, MIN(profile->stacks.count, MOST_CALLS));
    hash_index_grow(&tree->calls.index, MIN(profile->stacks.index.capacity, MOST_CALLS));
    array_push(&tree->calls, {0});
    tree->row_calls = xcalloc(profile->rows.count, sizeof *tree->row_calls);

    AUTO(builder_deinit) struct tree_builder builder = {tree, options};
    if (options->display_names)
        tree->overloads =
            overloads_name(profile, &(struct weighing){tree->metric, tree->weight}, &tree->names);
    frame_texts_init(&builder.texts, tree, options);
    builder.placements = xcalloc(profile->stacks.count, sizeof *builder.placements);
    place_rows(&builder);
    if (options->reverse && !is_too_large(&builder))
        reverse(&builder);
    if (is_too_large(&builder))
        return error_new("the stacks pass the limit of %s distinct frames, or %s in all; narrow "
                         "them with --focus or --process",
                         format_count(MOST_CALLS).text, format_count(MOST_STEPS).text);
    if (options->mean && !options->keep_sums)
        take_means(tree);
    sum_extras(tree);
    complete_calls(tree);
    return NULL;
}

void call_tree_deinit(struct call_tree *tree)
{
    string_table_deinit(&tree->names);
    table_deinit(&tree->calls);
    free(tree->extras.items);
    free(tree->row_calls);
    free(tree->overloads);
    *tree = (struct call_tree){0};
}
