#include "format/top_table.h"

#include <stdio.h>

#include "base/text.h"
#include "profile/function_table.h"
#include "profile/quality.h"
#include "profile/weighing.h"

enum { WEIGHT_WIDTH = 10 };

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
    array_for_each (extras, &tree->extras)
        divisor += extras->divisor;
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
        buffer_printf(out, "and %s more\n", format_count(table->count - limit).text);
}

struct error *top_table_write(const struct profile *profile, const struct view_options *view,
                              const struct top_options *options, struct buffer *out)
{
    struct view_options summing_view = *view;
    summing_view.keep_sums = true;
    AUTO_CALL_TREE tree = {0};
    TRY(call_tree_init(&tree, profile, &summing_view));
    AUTO_FREE function_table table = function_table_of(&tree);
    uint64_t total = view->mean ? take_means(&tree, &table) : tree.calls.items[0].total;
    if (options->by_cumulative)
        array_sort(&table, compare_cumulative);
    append_heading(out, &tree, total, view->mean && table.count);
    append_rows(out, &tree, &table, total, options->limit ?: SIZE_MAX);
    return NULL;
}
