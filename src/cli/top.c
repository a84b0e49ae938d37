/* `flame top`: the heaviest functions, in the columns of `pprof -top`. */
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "profile/function_table.h"
#include "profile/quality.h"
#include "profile/split.h"
#include "profile/weighing.h"

enum { ROWS_ON_A_TERMINAL = 20, WEIGHT_WIDTH = 10 };

struct top_settings {
    struct input_options input;
    uint64_t limit;
    bool by_cumulative;
};

static const struct option_spec top_specs[] = {
    {"limit|n|nodecount", "N", option_count, offsetof(struct top_settings, limit),
     "Show N rows (default: 20 on a terminal, else all)", 1},
    {"cum", NULL, option_true, offsetof(struct top_settings, by_cumulative),
     "Sort by cumulative weight"},
    {0},
};

/* One word, so that the columns stay easy to cut. */
static struct short_text weight_text(const struct call_tree *tree, uint64_t weight)
{
    double nanoseconds = (double)weight * tree->nanoseconds_per_unit;
    if (tree->weight == WEIGH_BY_COUNT || !nanoseconds)
        return format_weight(weight, tree->decimals);
    struct short_text result;
    if (nanoseconds >= (double)SECOND)
        snprintf(result.text, sizeof result.text, "%.2fs", nanoseconds / (double)SECOND);
    else if (nanoseconds >= (double)MILLISECOND)
        snprintf(result.text, sizeof result.text, "%.2fms", nanoseconds / (double)MILLISECOND);
    else
        snprintf(result.text, sizeof result.text, "%.0fns", nanoseconds);
    return result;
}

static int compare_flat(const void *left, const void *right)
{
    const struct function_weight *a = left;
    const struct function_weight *b = right;
    return COMPARE(b->flat, a->flat) ?: COMPARE(b->cumulative, a->cumulative) ?: COMPARE(a->name, b->name);
}

static int compare_cumulative(const void *left, const void *right)
{
    const struct function_weight *a = left;
    const struct function_weight *b = right;
    return COMPARE(b->cumulative, a->cumulative) ?: compare_flat(a, b);
}

/* A function's mean is over all its samples, which the sum of its stacks' means is not. Returns the
 * mean of the whole profile. */
static uint64_t take_means(const struct call_tree *tree, function_table *table)
{
    array_for_each (entry, table) {
        entry->flat /= MAX(entry->flat_divisor, 1);
        entry->cumulative /= MAX(entry->cumulative_divisor, 1);
    }
    array_sort(table, compare_flat);
    uint64_t divisor = 0;
    array_for_each (call, &tree->calls)
        divisor += call->divisor;
    return tree->calls.items[0].total / MAX(divisor, 1);
}

static void append_heading(struct buffer *out, const struct call_tree *tree, uint64_t total,
                           bool mean)
{
    const struct profile *profile = tree->profile;
    const char *name = profile_text_fact(profile, FACT_NAME);
    AUTO_BUFFER line = {0};
    if (name)
        buffer_printf(&line, "%s: ", name);
    size_t start = line.size;
    quality_describe(profile, &line);
    if (line.size == start || mean || strcmp(tree->unit, "samples") != 0) {
        const char *event = profile_text(profile, profile->metrics.items[tree->metric].name);
        buffer_printf(&line, "%s%s %s of %s", line.size > start ? "; " : "",
                      mean ? "mean" : "total", weight_text(tree, total).text,
                      tree->weight == WEIGH_BY_WALL_MICROSECONDS ? "wall time" : event);
    }
    text_append_log_line(out, buffer_text(&line));
    buffer_printf(out, "\n%*s %7s %7s %*s %7s\n", WEIGHT_WIDTH, "flat", "flat%", "sum%",
                  WEIGHT_WIDTH, "cum", "cum%");
}

static void append_rows(struct buffer *out, const struct call_tree *tree,
                        const function_table *table, uint64_t total, size_t limit)
{
    double percent = 100 / (double)MAX(total, 1);
    double sum = 0;
    for (size_t i = 0; i < MIN(table->count, limit); i++) {
        const struct function_weight *entry = &table->items[i];
        sum += (double)entry->flat;
        buffer_printf(out, "%*s %6.2f%% %6.2f%% %*s %6.2f%%  ", WEIGHT_WIDTH,
                      weight_text(tree, entry->flat).text, (double)entry->flat * percent,
                      sum * percent, WEIGHT_WIDTH, weight_text(tree, entry->cumulative).text,
                      (double)entry->cumulative * percent);
        text_append_log_line(out, string_table_text(&tree->names, entry->name));
        if (entry->sometimes_inlined)
            buffer_append_text(out, entry->sometimes_called ? " (partial-inline)" : " (inline)");
        buffer_append_byte(out, '\n');
    }
    if (table->count > limit)
        buffer_printf(out, "%s more; raise --limit to see them\n",
                      format_count(table->count - limit).text);
}

static struct error *append_table(struct buffer *out, const struct profile *profile,
                                  const struct top_settings *settings)
{
    struct view_options view = settings->input.view;
    bool mean = view.mean;
    view.keep_sums = true;
    AUTO_CALL_TREE tree = {0};
    TRY(call_tree_init(&tree, profile, &view));
    AUTO_FREE function_table table = function_table_of(&tree);
    uint64_t total = mean ? take_means(&tree, &table) : tree.calls.items[0].total;
    if (settings->by_cumulative)
        array_sort(&table, compare_cumulative);
    size_t limit = settings->limit ?: isatty(STDOUT_FILENO) ? ROWS_ON_A_TERMINAL : SIZE_MAX;
    append_heading(out, &tree, total, mean && table.count);
    append_rows(out, &tree, &table, total, limit);
    return NULL;
}

static struct error *top(const struct top_settings *settings, const string_list *paths)
{
    AUTO_PROFILE profile = {0};
    TRY(input_load_all(&settings->input, paths, &profile));
    AUTO_BUFFER text = {0};
    AUTO_PROFILE_PARTS parts = {0};
    if (settings->input.view.split)
        parts = profile_split(&profile, settings->input.view.split_limit);
    if (!parts.count)
        TRY(append_table(&text, &profile, settings));
    array_for_each (part, &parts) {
        buffer_append_text(&text, text.size ? "\n" : "");
        TRY(append_table(&text, part, settings));
    }
    return command_print(&text);
}

extern const struct command top_command;

static int run(int argc, char **argv)
{
    struct top_settings settings = {0};
    AUTO_FREE string_list paths = {0};
    int status;
    if (!command_parse(&top_command, argc, argv, &settings, &paths, &status))
        return status;
    return command_finish(top(&settings, &paths));
}

const struct command top_command = {
    .name = "top",
    .operands = "INPUT...",
    .summary = "List the heaviest functions",
    .groups = (const struct option_group[]){{"Table", top_specs},
                                            INPUT_OPTIONS(struct top_settings, input),
                                            {0}},
    .run = run,
};
