#include "source/line_changes.h"

#include <math.h>

#include "base/file.h"
#include "base/function_name.h"

enum { FARTHEST_MOVE = 30, NOISE_DEVIATIONS = 3 };
/* Shares of the line itself, and of its function. */
#define LEAST_CHANGE 0.1
#define LEAST_CHANGE_IN_FUNCTION 0.03
#define LEAST_EXPLAINED_BY_MOVE 0.15

static double size_of_unit(const struct call_tree *tree)
{
    return weight_scale_is_known(tree->scale) ? tree->scale.nanoseconds + tree->scale.bytes
                                              : pow(10, -(double)tree->decimals);
}

static double weight_of_sample(const struct call_tree *tree)
{
    const struct profile *profile = tree->profile;
    if (!profile->metrics.count)
        return 0;
    const struct metric *metric = &profile->metrics.items[tree->metric];
    if (metric->count_is_known && metric->count)
        return (double)weighing_apply(tree->weight, metric->count, metric->total) /
               (double)metric->count;
    return strcmp(tree->unit, "samples") != 0 ? (double)metric->period : 1;
}

static const char *name_in(const struct line_weights *weights, uint32_t node)
{
    return line_node_plain_name(weights, &weights->nodes.items[node]);
}

static int compare_names(const void *left, const void *right, void *weights)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return strcmp(name_in(weights, a), name_in(weights, b)) ?: COMPARE(a, b);
}

/* The first of `base_functions` whose name is not less. */
static size_t first_named(const struct line_comparison *comparison, const char *name)
{
    size_t first = 0;
    for (size_t end = comparison->base_functions.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (strcmp(name_in(comparison->base, comparison->base_functions.items[middle]), name) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

struct error *line_comparison_init(struct line_comparison *comparison,
                                   const struct line_weights *base, size_t base_runs,
                                   const struct line_weights *head, size_t head_runs)
{
    const struct call_tree *old = &base->tree;
    const struct call_tree *new = &head->tree;
    bool are_times = old->scale.nanoseconds > 0 && new->scale.nanoseconds > 0;
    const char *old_name = old->weight_name ?: old->unit;
    const char *new_name = new->weight_name ?: new->unit;
    if (are_times ? (old->weight == WEIGH_BY_WALL_MICROSECONDS) !=
                        (new->weight == WEIGH_BY_WALL_MICROSECONDS)
                  : strcmp(old_name, new_name) != 0 ||
                        weight_scale_is_known(old->scale) != weight_scale_is_known(new->scale))
        return error_new("the base measures %s and the other profile %s; record both alike, or "
                         "pick one thing with --sample-index",
                         old_name, new_name);
    double factor = size_of_unit(old) / size_of_unit(new) * (double)head_runs / (double)base_runs;
    *comparison = (struct line_comparison){base, head, factor, weight_of_sample(old) * factor,
                                           weight_of_sample(new)};
    const struct line_node *nodes = base->nodes.items;
    for (uint32_t id = nodes[0].first_child; id; id = nodes[id].next_sibling)
        array_push(&comparison->base_functions, id);
    if (comparison->base_functions.count)
        qsort_r(comparison->base_functions.items, comparison->base_functions.count,
                sizeof(uint32_t), compare_names, (void *)base);
    return NULL;
}

void line_comparison_deinit(struct line_comparison *comparison)
{
    free(comparison->base_functions.items);
}

static const char *file_name(const struct line_weights *weights, const struct line_node *node)
{
    return path_base_name(profile_text(weights->tree.profile, node->file));
}

/* Empty where unknown. */
static char *symbol_of(const struct line_weights *weights, const struct line_node *node)
{
    const struct profile *profile = weights->tree.profile;
    const char *symbol =
        profile_text(profile, profile->functions.items[node->function].linkage_name);
    return function_name_drop_clone_suffixes(xstrdup(symbol));
}

/* A function whose arguments changed is still the same one, unless head has both. */
static bool is_other_overload(const struct line_comparison *comparison, const struct line_node *old,
                              const struct line_node *new)
{
    const struct line_weights *head = comparison->head;
    AUTO_FREE char *old_symbol = symbol_of(comparison->base, old);
    AUTO_FREE char *new_symbol = symbol_of(head, new);
    return *old_symbol && *new_symbol && strcmp(old_symbol, new_symbol) != 0 &&
           strcmp(line_node_name(head, new), line_node_plain_name(head, new)) != 0;
}

/* Overloads may be told apart on one side only, so the name that is shown just ranks them. */
static const struct line_node *find_in_base(const struct line_comparison *comparison,
                                            const struct line_node *wanted)
{
    const struct line_weights *base = comparison->base;
    const struct line_weights *head = comparison->head;
    const struct line_node *best = NULL;
    uint64_t best_distance = UINT64_MAX;
    const char *name = line_node_plain_name(head, wanted);
    for (size_t i = first_named(comparison, name); i < comparison->base_functions.count; i++) {
        const struct line_node *node = &base->nodes.items[comparison->base_functions.items[i]];
        if (strcmp(line_node_plain_name(base, node), name) != 0)
            break;
        if (strcmp(file_name(base, node), file_name(head, wanted)) != 0 ||
            is_other_overload(comparison, node, wanted))
            continue;
        uint64_t distance = (uint64_t)llabs((int64_t)node->start_line - wanted->start_line);
        if (strcmp(line_node_name(base, node), line_node_name(head, wanted)) != 0)
            distance += UINT32_MAX;
        if (distance < best_distance) {
            best = node;
            best_distance = distance;
        }
    }
    return best;
}

struct base_line {
    int64_t number; /* in head, unless lines moved within the function */
    double weight;
};

typedef ARRAY(struct base_line) base_lines;

/* The index of one of the function's own lines, or SIZE_MAX. */
static size_t find_line(const struct id_map *by_number, const struct listed_function *function,
                        int64_t number)
{
    const struct listed_line *line = id_map_get(by_number, (uint64_t)number);
    return line ? (size_t)(line - function->lines.items) : SIZE_MAX;
}

static double weight_in_common(const struct id_map *by_number, const struct base_line *old,
                               int move)
{
    const struct listed_line *line = id_map_get(by_number, (uint64_t)(old->number + move));
    return line ? MIN(old->weight, (double)line->cumulative) : 0;
}

/* Moves the lines from one place on so that both sides have the most weight in common. */
static void follow_move(const struct id_map *by_number, base_lines *lines, double least_gain,
                        struct listed_change *change)
{
    size_t best_first = lines->count;
    for (int move = -FARTHEST_MOVE; move <= FARTHEST_MOVE; move++) {
        double gain = 0;
        for (size_t first = lines->count; first-- > 0 && lines->items[first].number;) {
            const struct base_line *line = &lines->items[first];
            gain += weight_in_common(by_number, line, move) - weight_in_common(by_number, line, 0);
            if (gain > least_gain && line->number + move > (first ? line[-1].number : 0)) {
                least_gain = gain;
                best_first = first;
                change->moved_by = move;
                change->moved_from = (uint32_t)(line->number + move);
            }
        }
    }
    for (size_t i = best_first; i < lines->count; i++)
        lines->items[i].number += change->moved_by;
}

static int direction_of(const struct line_comparison *comparison, uint64_t before, uint64_t after,
                        uint64_t whole)
{
    double size = fabs((double)after - (double)before);
    double noise =
        sqrt((double)before * comparison->base_sample + (double)after * comparison->head_sample);
    bool counts = size > NOISE_DEVIATIONS * noise && size >= LEAST_CHANGE * (double)before &&
                  size >= LEAST_CHANGE_IN_FUNCTION * (double)whole;
    return counts ? COMPARE(after, before) : 0;
}

static bool is_same_build(const struct line_comparison *comparison, const struct line_node *old,
                          const struct line_node *new)
{
    const struct profile *base = comparison->base->tree.profile;
    const struct profile *head = comparison->head->tree.profile;
    const char *id = profile_text(base, base->modules.items[old->module].build_id);
    return *id && !strcmp(id, profile_text(head, head->modules.items[new->module].build_id));
}

static uint64_t rounded(double weight)
{
    return weight < (double)UINT64_MAX ? (uint64_t)round(weight) : UINT64_MAX;
}

static void place_base_lines(const struct line_comparison *comparison, const struct line_node *old,
                             const struct listed_function *function, struct listed_change *change)
{
    const struct line_node *new = &comparison->head->nodes.items[function->node];
    const struct line_node *nodes = comparison->base->nodes.items;
    int64_t start_move =
        old->start_line && new->start_line ? (int64_t) new->start_line - old->start_line : 0;
    AUTO_FREE base_lines lines = {0};
    for (uint32_t id = old->first_child; id; id = nodes[id].next_sibling)
        array_push(&lines, {nodes[id].line ? nodes[id].line + start_move : 0,
                            (double)nodes[id].cumulative * comparison->factor});
    AUTO(id_map_deinit) struct id_map by_number = {0};
    array_for_each (line, &function->lines)
        if (!line->depth)
            id_map_put(&by_number, line->number, line);
    change->whole.before = rounded((double)old->cumulative * comparison->factor);
    if (!is_same_build(comparison, old, new))
        follow_move(&by_number, &lines, LEAST_EXPLAINED_BY_MOVE * (double)change->whole.before,
                    change);
    array_for_each (line, &lines) {
        size_t index = find_line(&by_number, function, line->number);
        *(index == SIZE_MAX ? &change->elsewhere : &change->lines[index].before) +=
            rounded(line->weight);
    }
}

struct listed_change line_comparison_of(const struct line_comparison *comparison,
                                        const struct listed_function *function)
{
    struct listed_change change = {.lines = xcalloc(function->lines.count, sizeof *change.lines)};
    const struct line_node *old =
        find_in_base(comparison, &comparison->head->nodes.items[function->node]);
    if (old)
        place_base_lines(comparison, old, function, &change);
    uint64_t whole = MAX(change.whole.before, function->cumulative);
    change.whole.direction =
        direction_of(comparison, change.whole.before, function->cumulative, whole);
    for (size_t i = 0; i < function->lines.count; i++)
        if (!function->lines.items[i].depth)
            change.lines[i].direction = direction_of(comparison, change.lines[i].before,
                                                     function->lines.items[i].cumulative, whole);
    return change;
}
