#include "github/row.h"

#include "base/file.h"
#include "base/markdown.h"
#include "base/units.h"
#include "github/hot_path.h"
#include "github/http.h"
#include "profile/function_table.h"
#include "profile/quality.h"

#define LEAST_PERCENT 1.0

enum { TOP_FUNCTIONS = 5, MOST_TOUCHED_LINES = 5, MOST_ADVICE = 8 };
enum { LONGEST_CELL = 48, LONGEST_NAME = 90, LONGEST_ADVICE = 400 };

struct place {
    const char *path; /* in the repository, or null */
    uint32_t line;
};

void row_set_markdown(json_t *row, const char *key, struct buffer *markdown)
{
    if (markdown->size)
        json_object_set_new(row, key, json_string(buffer_text(markdown)));
}

static double percent(const struct call_tree *tree, uint64_t weight)
{
    return 100 * (double)weight / (double)tree->calls.items[0].total;
}

static const char *name_of(const struct call_tree *tree, const struct function_weight *function)
{
    return string_table_text(&tree->names, function->name);
}

/* The place of a call, or with `of_function` that of its function's start. */
static struct place find_place(const struct call_tree *tree, call_id call, bool of_function,
                               const struct source_code *code)
{
    const struct profile *profile = tree->profile;
    const struct frame *frame = &profile->frames.items[tree->calls.items[call].frame];
    const struct function *function = &profile->functions.items[frame->function];
    const char *path =
        json_string_value(json_object_get(code->paths, profile_text(profile, function->file)));
    /* A fork chooses the paths, and must not lead a link out of the repository. */
    if (path && (strstr(path, "../") || strlen(path) > PATH_MAX))
        path = NULL;
    return (struct place){path,
                          of_function && function->start_line ? function->start_line : frame->line};
}

static void write_place(struct buffer *out, struct place place, const struct source_code *code)
{
    AUTO_FREE char *path = url_encode(place.path);
    buffer_append_byte(out, '[');
    markdown_text(out, path_base_name(place.path), LONGEST_CELL);
    if (place.line)
        buffer_printf(out, ":%u](%s/%s#L%u)", place.line, code->url, path, place.line);
    else
        buffer_printf(out, "](%s/%s)", code->url, path);
}

static void write_top(struct buffer *out, const struct call_tree *tree, const function_table *top,
                      const struct source_code *code)
{
    buffer_append_text(out, "| Self | Total | Function |\n|--:|--:|:--|\n");
    for (size_t i = 0; i < MIN(top->count, TOP_FUNCTIONS); i++) {
        const struct function_weight *function = &top->items[i];
        if (i && percent(tree, function->flat) < LEAST_PERCENT / 2)
            break;
        buffer_printf(out, "| %.1f%% | %.1f%% | ", percent(tree, function->flat),
                      percent(tree, function->cumulative));
        markdown_code(out, name_of(tree, function), LONGEST_NAME, IN_TABLE);
        struct place place = find_place(tree, function->call, true, code);
        if (place.path) {
            buffer_append_byte(out, ' ');
            write_place(out, place, code);
        }
        buffer_append_text(out, " |\n");
    }
    buffer_append_text(out, "\n```text\n");
    hot_path_write(tree, out);
    buffer_append_text(out, "```\n\n");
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
static void write_hottest(struct buffer *out, const struct call_tree *tree,
                          const struct function_weight *hottest)
{
    struct function_weight waiter = {0};
    if (call_tree_extras(tree, hottest->call)->waiting > tree->calls.items[hottest->call].total / 2)
        waiter = find_waiter(tree, hottest->name);
    const struct function_weight *shown = waiter.flat ? &waiter : hottest;
    markdown_code(out, name_of(tree, shown), LONGEST_CELL, IN_TABLE);
    buffer_printf(out, "%s %.0f%%", waiter.flat ? " waits" : "", percent(tree, shown->flat));
}

struct advice_list {
    struct buffer *out;
    size_t count;
};

static void write_advice(void *context, const char *advice)
{
    struct advice_list *list = context;
    if (list->count++ >= MOST_ADVICE)
        return;
    buffer_append_text(list->out, "- ⚠️ ");
    markdown_text(list->out, advice, LONGEST_ADVICE);
    buffer_append_byte(list->out, '\n');
}

static int by_cumulative_weight(const void *left, const void *right)
{
    const struct function_weight *a = left;
    const struct function_weight *b = right;
    return COMPARE(b->cumulative, a->cumulative) ?: COMPARE(a->name, b->name);
}

static bool is_changed(struct place place, const struct source_code *code)
{
    AUTO_FREE char *number = xasprintf("%u", place.line);
    return place.path && json_object_get(json_object_get(code->changed_lines, place.path), number);
}

static struct error *describe_touched_lines(json_t *row, const struct profile *profile,
                                            struct view_options view,
                                            const struct source_code *code)
{
    view.granularity = GRANULARITY_LINES;
    AUTO_CALL_TREE tree = {0};
    TRY(call_tree_init(&tree, profile, &view));
    AUTO_FREE function_table lines = function_table_of(&tree);
    array_sort(&lines, by_cumulative_weight);
    AUTO_BUFFER text = {0};
    size_t count = 0;
    array_for_each (line, &lines) {
        if (count == MOST_TOUCHED_LINES || percent(&tree, line->cumulative) < LEAST_PERCENT)
            break;
        struct place place = find_place(&tree, line->call, false, code);
        if (!is_changed(place, code))
            continue;
        buffer_append_text(&text,
                           count++ ? ", " : "✏️ Hot lines that this pull request touched: ");
        write_place(&text, place, code);
        buffer_printf(&text, " (%.0f%%)", percent(&tree, line->cumulative));
    }
    row_set_markdown(row, "touched", &text);
    return NULL;
}

/* With a no-break space, or a narrow column would put the unit on a line of its own. */
static void set_duration(json_t *row, const char *key, uint64_t nanoseconds)
{
    struct short_text duration = format_duration(nanoseconds);
    AUTO_BUFFER cell = {0};
    for (const char *next = duration.text; *next; next++)
        buffer_printf(&cell, *next == ' ' ? "\u00a0" : "%c", *next);
    row_set_markdown(row, key, &cell);
}

/* The command's CPU time also covers what a filter removed. */
static void describe_times(json_t *row, const struct call_tree *tree)
{
    const struct fact *facts = tree->profile->facts;
    const struct call *root = &tree->calls.items[0];
    double sampled =
        (double)(root->total - call_tree_extras(tree, 0)->waiting) * tree->nanoseconds_per_unit;
    if (facts[FACT_WALL_TIME].known)
        set_duration(row, "wall", facts[FACT_WALL_TIME].value);
    if (facts[FACT_COMMAND_CPU_TIME].known && !facts[FACT_FILTERED].value)
        set_duration(row, "cpu", facts[FACT_COMMAND_CPU_TIME].value);
    else if (tree->nanoseconds_per_unit > 0)
        set_duration(row, "cpu", (uint64_t)MIN(sampled, 0x1p63));
}

struct error *row_describe(json_t *row, const struct profile *profile,
                           const struct view_options *view, const struct source_code *code)
{
    AUTO_CALL_TREE tree = {0};
    TRY(call_tree_init(&tree, profile, view));
    AUTO_FREE function_table top = function_table_of(&tree);
    AUTO_BUFFER name = {0};
    markdown_verbatim(&name, profile_text_fact(profile, FACT_NAME) ?: "", LONGEST_NAME);
    field_set_text(row, "name", buffer_text(&name));
    describe_times(row, &tree);

    AUTO_BUFFER hottest = {0};
    AUTO_BUFFER details = {0};
    if (top.count && tree.calls.items[0].total) {
        write_hottest(&hottest, &tree, &top.items[0]);
        write_top(&details, &tree, &top, code);
    }
    quality_describe(profile, &details);
    buffer_append_byte(&details, '\n');
    quality_advise(profile, write_advice, &(struct advice_list){&details});
    row_set_markdown(row, "hottest", &hottest);
    row_set_markdown(row, "details", &details);
    return json_object_size(code->changed_lines) ? describe_touched_lines(row, profile, *view, code)
                                                 : NULL;
}
