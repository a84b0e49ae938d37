#include "format/top_table.h"

#include "base/short_name.h"
#include "base/text.h"
#include "format/table_text.h"
#include "profile/function_table.h"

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

/* Means do not add up, so the percentages are always shares of the sum. */
static void append_rows(struct buffer *out, const struct call_tree *tree,
                        const function_table *table, const string_list *names)
{
    buffer_printf(out, "%*s %7s %7s %*s %7s\n", WEIGHT_WIDTH, "flat", "flat%", "sum%", WEIGHT_WIDTH,
                  "cum", "cum%");
    uint64_t total = tree->calls.items[0].total;
    uint64_t sum = 0;
    for (size_t i = 0; i < names->count; i++) {
        const struct function_weight *entry = &table->items[i];
        sum += entry->flat;
        buffer_printf(out, "%*s %6.2f%% %6.2f%% %*s %6.2f%%  ", WEIGHT_WIDTH,
                      table_weight(tree->scale, tree->decimals, shown_flat(entry)).text,
                      table_percent(entry->flat, total), table_percent(sum, total), WEIGHT_WIDTH,
                      table_weight(tree->scale, tree->decimals, shown_cumulative(entry)).text,
                      table_percent(entry->cumulative, total));
        text_append_log_line(out, names->items[i]);
        if (entry->sometimes_inlined)
            buffer_append_text(out, entry->sometimes_called ? " (partial-inline)" : " (inline)");
        buffer_append_byte(out, '\n');
    }
    if (table->count > names->count)
        buffer_printf(out, "and %s more\n", format_count(table->count - names->count).text);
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
    AUTO_FREE string_list names = {0};
    for (size_t i = 0; i < MIN(table.count, options->limit ?: SIZE_MAX); i++)
        array_push(&names, string_table_text(&tree.names, table.items[i].name));
    if (!options->full_names)
        names_shorten(&names, &tree.names);
    table_append_heading(out, &tree, shown_total(&tree), view->mean && table.count);
    append_rows(out, &tree, &table, &names);
    return NULL;
}
