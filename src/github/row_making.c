#include "github/row_making.h"

#include "base/markdown.h"
#include "github/hot_path.h"
#include "github/stored_comparison.h"
#include "profile/function_table.h"
#include "profile/quality.h"
#include "source/hot_lines.h"

#define LEAST_SHARE_OF_FUNCTION 0.005
#define LEAST_SHARE_OF_LINE 0.01

enum { TOP_FUNCTIONS = 5, MOST_HOT_LINES = 5, MOST_ADVICE = 8, MOST_CAUSES = 2 };
enum { LONGEST_NAME = 90, LONGEST_ADVICE = 400 };
/* A line needs more, since naming it points at the pull request. */
enum { FEWEST_SAMPLES_OF_FUNCTION = 10, FEWEST_SAMPLES_OF_LINE = 20 };

struct row_maker {
    struct table_row *row;
    const struct source_code *code;
    struct arena *arena;
};

static const char *keep_short(const struct row_maker *maker, const char *text, size_t limit)
{
    AUTO_BUFFER shortened = {0};
    markdown_verbatim(&shortened, text, limit);
    return arena_text(maker->arena, buffer_text(&shortened));
}

static double share(const struct call_tree *tree, uint64_t weight)
{
    return (double)weight / (double)tree->calls.items[0].total;
}

/* What this many samples weigh; 0 where that is unknown, as in folded text. */
static uint64_t weight_of_samples(const struct call_tree *tree, uint64_t samples)
{
    const struct metric *metric = &tree->profile->metrics.items[tree->metric];
    if (!metric->count_is_known || !metric->count || !metric->period)
        return 0;
    uint64_t sampled = tree->calls.items[0].total - call_tree_extras(tree, 0)->waiting;
    return MIN(sampled / metric->count, UINT64_MAX / samples) * samples;
}

static const char *name_of(const struct row_maker *maker, const struct call_tree *tree,
                           const struct function_weight *function)
{
    return keep_short(maker, string_table_text(&tree->names, function->name), LONGEST_NAME);
}

static struct source_place place_in_repository(const struct row_maker *maker,
                                               struct source_position place)
{
    const char *path = json_string_value(json_object_get(maker->code->paths, place.file ?: ""));
    /* A fork chooses the paths, and must not lead a link out of the repository. */
    if (!path || strstr(path, "../") || strlen(path) > PATH_MAX)
        return (struct source_place){0};
    return (struct source_place){arena_text(maker->arena, path), place.line};
}

static bool has_edit_between(const struct source_code *code, const char *path, uint32_t first,
                             uint32_t last)
{
    const char *number;
    json_t *text;
    json_object_foreach (json_object_get(code->changed_lines, path ?: ""), number, text) {
        unsigned long line = strtoul(number, NULL, 10);
        if (line >= first && line <= last)
            return true;
    }
    return false;
}

static bool is_edited(const struct source_code *code, struct source_place place)
{
    return has_edit_between(code, place.path, place.line, place.line);
}

/* The user's own function that spends longest in `sleeper`. Weighs 0 if there is none. */
static struct function_weight find_waiter(const struct call_tree *tree, string_id sleeper)
{
    AUTO_FREE string_id *own_callers = xcalloc(tree->calls.count, sizeof *own_callers);
    AUTO_FREE uint64_t *waits = xcalloc(tree->names.count, sizeof *waits);
    struct function_weight waiter = {0};
    for (call_id id = 1; id < tree->calls.count; id++) {
        const struct call *call = &tree->calls.items[id];
        string_id own = call->kind == CALL_PROGRAM ? call->name : own_callers[call->parent];
        own_callers[id] = own;
        if (own && call->name == sleeper && (waits[own] += call->self) > waiter.flat)
            waiter = (struct function_weight){.name = own, .flat = waits[own]};
    }
    return waiter;
}

/* Every wait ends in the scheduler, whose name would tell nothing. */
static void describe_hottest(const struct row_maker *maker, const struct call_tree *tree,
                             const struct function_weight *hottest)
{
    struct function_weight waiter = {0};
    if (call_tree_extras(tree, hottest->call)->waiting > tree->calls.items[hottest->call].total / 2)
        waiter = find_waiter(tree, hottest->name);
    const struct function_weight *shown = waiter.flat ? &waiter : hottest;
    maker->row->hottest_function = (struct hottest_function){
        name_of(maker, tree, shown), share(tree, shown->flat), .waits = waiter.flat};
}

static void describe_functions(const struct row_maker *maker, const struct call_tree *tree)
{
    struct table_row *row = maker->row;
    uint64_t least_weight = weight_of_samples(tree, FEWEST_SAMPLES_OF_FUNCTION);
    AUTO_FREE function_table functions = function_table_of(tree);
    array_for_each (function, &functions) {
        if (row->top.count == TOP_FUNCTIONS || function->flat < least_weight ||
            (row->top.count && share(tree, function->flat) < LEAST_SHARE_OF_FUNCTION))
            break;
        arena_push(maker->arena, &row->top,
                   {name_of(maker, tree, function), share(tree, function->flat),
                    share(tree, function->cumulative),
                    place_in_repository(maker, source_position_of_function(tree, function->call))});
    }
    if (row->top.count)
        describe_hottest(maker, tree, &functions.items[0]);
    AUTO_BUFFER path = {0};
    hot_path_write(tree, least_weight, &path);
    row->hot_path = path.size ? arena_text(maker->arena, buffer_text(&path)) : NULL;
}

static struct error *describe_hot_lines(const struct row_maker *maker,
                                        const struct profile *profile, struct view_options view)
{
    view.granularity = GRANULARITY_LINES;
    AUTO_CALL_TREE tree = {0};
    TRY(call_tree_init(&tree, profile, &view));
    AUTO_FREE line_table lines = hot_lines_of(&tree);
    array_for_each (line, &lines) {
        if (maker->row->hot_lines.count == MOST_HOT_LINES ||
            share(&tree, line->cumulative) < LEAST_SHARE_OF_LINE ||
            line->cumulative < weight_of_samples(&tree, FEWEST_SAMPLES_OF_LINE))
            break;
        struct source_place place = place_in_repository(maker, line->place);
        if (is_edited(maker->code, place))
            arena_push(maker->arena, &maker->row->hot_lines,
                       {place, share(&tree, line->cumulative)});
    }
    return NULL;
}

/* The command's CPU time also covers what a filter removed. */
static void describe_times(struct table_row *row, const struct call_tree *tree)
{
    const struct fact *facts = tree->profile->facts;
    const struct call *root = &tree->calls.items[0];
    double sampled =
        (double)(root->total - call_tree_extras(tree, 0)->waiting) * tree->nanoseconds_per_unit;
    row->wall_time = facts[FACT_WALL_TIME];
    if (facts[FACT_COMMAND_CPU_TIME].known && !facts[FACT_FILTERED].value)
        row->cpu_time = facts[FACT_COMMAND_CPU_TIME];
    else if (tree->nanoseconds_per_unit > 0)
        row->cpu_time = (struct fact){true, (uint64_t)MIN(sampled, 0x1p63)};
}

static void add_advice(void *context, const char *advice)
{
    const struct row_maker *maker = context;
    if (maker->row->advice.count < MOST_ADVICE)
        arena_push(maker->arena, &maker->row->advice, keep_short(maker, advice, LONGEST_ADVICE));
}

struct error *row_describe(struct table_row *row, const struct profile *profile,
                           const struct view_options *view, const struct source_code *code,
                           struct arena *arena)
{
    struct row_maker maker = {row, code, arena};
    AUTO_CALL_TREE tree = {0};
    TRY(call_tree_init(&tree, profile, view));
    row->name = keep_short(&maker, profile_text_fact(profile, FACT_NAME) ?: "", LONGEST_NAME);
    describe_times(row, &tree);
    AUTO_BUFFER quality = {0};
    quality_describe(profile, &quality);
    row->quality = arena_text(arena, buffer_text(&quality));
    quality_advise(profile, add_advice, &maker);
    if (!tree.calls.items[0].total)
        return NULL;
    describe_functions(&maker, &tree);
    return json_object_size(code->changed_lines) ? describe_hot_lines(&maker, profile, *view)
                                                 : NULL;
}

/* A profile does not say where a function ends, so this goes as far as its last sampled line. */
static bool is_function_edited(const struct source_code *code, const char *path,
                               const struct function_change *blamed, const struct profile *profile)
{
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    array_for_each (frame, &profile->frames) {
        const struct function *function = &profile->functions.items[frame->function];
        if (!frame->line || strcmp(profile_text(profile, function->name), blamed->name) != 0 ||
            strcmp(profile_text(profile, function->file), blamed->file) != 0)
            continue;
        first = MIN(first, function->start_line ?: frame->line);
        last = MAX(last, frame->line);
    }
    return has_edit_between(code, path, first, last);
}

static struct row_cause find_cause(const struct row_maker *maker,
                                   const struct function_change *blamed, struct runs head)
{
    struct row_cause cause = {
        place_in_repository(maker, (struct source_position){blamed->file, blamed->line})};
    if (is_edited(maker->code, cause.place))
        cause.edit = EDITED_LINE;
    for (size_t i = 0; i < head.count && cause.place.path && !cause.edit; i++)
        if (is_function_edited(maker->code, cause.place.path, blamed, &head.items[i]))
            cause.edit = EDITED_FUNCTION;
    return cause;
}

void row_set_comparison(struct table_row *row, const struct comparison *comparison,
                        struct runs head, const struct source_code *code, struct arena *arena)
{
    const struct row_maker maker = {row, code, arena};
    row->is_compared = true;
    row->comparison = comparison_excerpt(comparison, arena);
    array_for_each (function, &row->comparison.functions)
        if (row->causes.count < MOST_CAUSES &&
            function->finding.verdict == row->comparison.functions.items[0].finding.verdict)
            arena_push(arena, &row->causes, find_cause(&maker, function, head));
}
