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
    double nanoseconds = (double)weight * tree->scale.nanoseconds;
    if (!weight_scale_is_known(tree->scale))
        return format_weight(weight, tree->decimals);
    struct short_text result;
    if (tree->scale.bytes > 0) {
        result = weight_scale_format(tree->scale, (double)weight);
        char *blank = strchrnul(result.text, ' ');
        memmove(blank, blank + (*blank != 0), strlen(blank));
    } else if (nanoseconds >= (double)SECOND) {
        snprintf(result.text, sizeof result.text, "%.2fs", nanoseconds / (double)SECOND);
    } else if (nanoseconds >= (double)MILLISECOND) {
        snprintf(result.text, sizeof result.text, "%.2fms", nanoseconds / (double)MILLISECOND);
    } else if (nanoseconds >= (double)MICROSECOND) {
        snprintf(result.text, sizeof result.text, "%.2fus", nanoseconds / (double)MICROSECOND);
    } else {
        snprintf(result.text, sizeof result.text, "%.0fns", nanoseconds);
    }
    return result;
}

/* The divisors are 0 unless a mean was asked for. A function's mean is over all its samples, which
 * the sum of its stacks' means is not. */
static uint64_t shown_flat(const struct function_weight *entry)
{
    return entry->flat / MAX(entry->flat_divisor, 1);
}

static uint64_t shown_cumulative(const struct function_weight *entry)
{
    return entry->cumulative / MAX(entry->cumulative_divisor, 1);
}

static uint64_t shown_total(const struct call_tree *tree)
{
    uint64_t divisor = 0;
    array_for_each (extras, &tree->extras)
        divisor += extras->divisor;
    return tree->calls.items[0].total / MAX(divisor, 1);
}

static int compare_flat(const void *left, const void *right)
{
    const struct function_weight *a = left;
    const struct function_weight *b = right;
    return COMPARE(shown_flat(b), shown_flat(a))
               ?: COMPARE(shown_cumulative(b), shown_cumulative(a)) ?: COMPARE(a->name, b->name);
}

static int compare_cumulative(const void *left, const void *right)
{
    return COMPARE(shown_cumulative(right), shown_cumulative(left)) ?: compare_flat(left, right);
}

/* The functions in which waits end, behind their blocking calls. */
static void drop_weightless(function_table *table)
{
    size_t kept = 0;
    array_for_each (entry, table)
        if (entry->cumulative || entry->cumulative_divisor)
            table->items[kept++] = *entry;
    table->count = kept;
}

static void append_heading(struct buffer *out, const struct call_tree *tree, bool mean)
{
    const struct profile *profile = tree->profile;
    const char *name = profile_text_fact(profile, FACT_NAME);
    AUTO_BUFFER line = {0};
    if (name)
        buffer_printf(&line, "%s: ", name);
    size_t start = line.size;
    quality_describe(profile, &line);
    if (line.size == start || mean || strcmp(tree->unit, "samples") != 0) {
        buffer_printf(&line, "%s%s %s of %s", line.size > start ? "; " : "",
                      mean ? "mean" : "total", weight_text(tree, shown_total(tree)).text,
                      tree->weight_name ?: "samples");
    }
    text_append_log_line(out, buffer_text(&line));
    buffer_printf(out, "\n%*s %7s %7s %*s %7s\n", WEIGHT_WIDTH, "flat", "flat%", "sum%",
                  WEIGHT_WIDTH, "cum", "cum%");
}

/* Means do not add up, so the percentages are always shares of the sum. */
static void append_rows(struct buffer *out, const struct call_tree *tree,
                        const function_table *table, size_t limit)
{
    double percent = 100 / (double)MAX(tree->calls.items[0].total, 1);
    double sum = 0;
    for (size_t i = 0; i < MIN(table->count, limit); i++) {
        const struct function_weight *entry = &table->items[i];
        sum += (double)entry->flat;
        buffer_printf(out, "%*s %6.2f%% %6.2f%% %*s %6.2f%%  ", WEIGHT_WIDTH,
                      weight_text(tree, shown_flat(entry)).text, (double)entry->flat * percent,
                      sum * percent, WEIGHT_WIDTH, weight_text(tree, shown_cumulative(entry)).text,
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
    summing_view.display_names = true;
    summing_view.waits_at_blocking_call = true;
    AUTO_CALL_TREE tree = {0};
    TRY(call_tree_init(&tree, profile, &summing_view));
    AUTO_FREE function_table table = function_table_of(&tree);
    drop_weightless(&table);
    if (options->by_cumulative)
        array_sort(&table, compare_cumulative);
    else if (view->mean)
        array_sort(&table, compare_flat);
    append_heading(out, &tree, view->mean && table.count);
    append_rows(out, &tree, &table, options->limit ?: SIZE_MAX);
    return NULL;
}
