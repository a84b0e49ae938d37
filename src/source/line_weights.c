#include "source/line_weights.h"

enum { FUNCTION_DEPTH = 1, LINE_DEPTH = 2 };

/* The nodes that the calls from the root to the current one count in. */
struct walk {
    struct line_weights *weights;
    ARRAY(uint32_t) nodes;
    ARRAY(size_t) starts; /* in `nodes`, for each of those calls */
};

static uint32_t open_node(struct walk *walk, uint32_t parent, struct line_node place,
                          const struct call *call)
{
    place.parent = parent;
    place.depth = walk->weights->nodes.items[parent].depth + 1;
    uint32_t id = table_intern(&walk->weights->nodes, &place, offsetof(struct line_node, depth));
    struct line_node *node = &walk->weights->nodes.items[id];
    node->flat += call->self;
    if (!node->open_calls++)
        node->cumulative += call->total;
    array_push(&walk->nodes, id);
    return id;
}

/* One header has several paths where units were compiled in other folders, or came from a cache.
 * Along with a function's name and first line, the last two parts are enough to know it by. */
static const char *file_key(const struct profile *profile, const struct function *function)
{
    const char *path = profile_text(profile, function->file);
    const char *last = function->start_line ? strrchr(path, '/') : NULL;
    const char *folder = last ? memrchr(path, '/', (size_t)(last - path)) : NULL;
    return folder ? folder + 1 : path;
}

static void enter(void *context, call_id id)
{
    struct walk *walk = context;
    const struct call_tree *tree = &walk->weights->tree;
    const struct call *call = &tree->calls.items[id];
    size_t callers_start = walk->starts.count ? walk->starts.items[walk->starts.count - 1] : 0;
    size_t callers_end = walk->nodes.count;
    array_push(&walk->starts, callers_end);
    const struct frame *frame = &tree->profile->frames.items[call->frame];
    const struct function *function = &tree->profile->functions.items[frame->function];
    if (!function->name || !call->total)
        return;
    const char *name = call_tree_function_name(tree, frame->function);
    const char *file = file_key(tree->profile, function);
    struct line_node place = {
        .name = string_table_intern(&walk->weights->names, name, strlen(name)),
        .file_key = string_table_intern(&walk->weights->names, file, strlen(file)),
        .file = function->file,
        .start_line = function->start_line,
        .function = frame->function,
        .module = call->module,
    };
    uint32_t whole = open_node(walk, 0, place, call);
    place.line = frame->line;
    open_node(walk, whole, place, call);
    for (size_t i = callers_start; call->inlined && i < callers_end; i++) {
        uint32_t depth = walk->weights->nodes.items[walk->nodes.items[i]].depth;
        if (depth >= LINE_DEPTH && depth < LINE_DEPTH + DEEPEST_INLINING)
            open_node(walk, walk->nodes.items[i], place, call);
    }
}

static void leave(void *context, call_id id)
{
    struct walk *walk = context;
    size_t start = walk->starts.items[--walk->starts.count];
    while (walk->nodes.count > start)
        walk->weights->nodes.items[walk->nodes.items[--walk->nodes.count]].open_calls--;
}

static int compare_siblings(const void *left, const void *right, void *table)
{
    const struct line_weights *weights = table;
    const struct line_node *a = &weights->nodes.items[*(const uint32_t *)left];
    const struct line_node *b = &weights->nodes.items[*(const uint32_t *)right];
    return COMPARE(a->parent, b->parent)
               ?: (a->depth == FUNCTION_DEPTH ? COMPARE(b->cumulative, a->cumulative) : 0)
               ?: strcmp(line_node_name(weights, a), line_node_name(weights, b))
?: COMPARE(a->file_key, b->file_key) ?: COMPARE(a->line, b->line) ?: COMPARE(a, b);
}

static void link_nodes(struct line_weights *weights)
{
    size_t count = weights->nodes.count - 1;
    AUTO_FREE uint32_t *order = xcalloc(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i + 1;
    qsort_r(order, count, sizeof *order, compare_siblings, weights);
    while (count--) {
        struct line_node *node = &weights->nodes.items[order[count]];
        node->next_sibling = weights->nodes.items[node->parent].first_child;
        weights->nodes.items[node->parent].first_child = order[count];
    }
}

struct error *line_weights_init(struct line_weights *weights, const struct profile *profile,
                                const struct view_options *view)
{
    struct view_options by_line = *view;
    by_line.granularity = GRANULARITY_LINES;
    by_line.reverse = by_line.collapse_recursion = false;
    *weights = (struct line_weights){0};
    TRY(call_tree_init(&weights->tree, profile, &by_line));
    string_table_init(&weights->names);
    array_push(&weights->nodes, {0});

    struct walk walk = {weights};
    call_tree_walk(&weights->tree, enter, leave, &walk);
    free(walk.nodes.items);
    free(walk.starts.items);
    link_nodes(weights);
    return NULL;
}

void line_weights_deinit(struct line_weights *weights)
{
    call_tree_deinit(&weights->tree);
    string_table_deinit(&weights->names);
    table_deinit(&weights->nodes);
}

const char *line_node_name(const struct line_weights *weights, const struct line_node *node)
{
    return string_table_text(&weights->names, node->name);
}

const char *line_node_plain_name(const struct line_weights *weights, const struct line_node *node)
{
    const struct profile *profile = weights->tree.profile;
    return profile_text(profile, profile->functions.items[node->function].name);
}
