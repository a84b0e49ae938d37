#include "source/hot_lines.h"

#include "profile/function_table.h"

static const struct frame *frame_of(const struct call_tree *tree, call_id call)
{
    return &tree->profile->frames.items[tree->calls.items[call].frame];
}

static const struct function *function_of(const struct call_tree *tree, call_id call)
{
    return &tree->profile->functions.items[frame_of(tree, call)->function];
}

static struct source_position position_of_call(const struct call_tree *tree, call_id call)
{
    return (struct source_position){profile_text(tree->profile, function_of(tree, call)->file),
                                    frame_of(tree, call)->line};
}

struct source_position source_position_of_function(const struct call_tree *tree, call_id call)
{
    struct source_position place = position_of_call(tree, call);
    place.line = function_of(tree, call)->start_line ?: place.line;
    return place;
}

line_table hot_lines_of(const struct call_tree *tree)
{
    AUTO_FREE function_table weights = function_table_of(tree);
    function_table_sort_by_cumulative(&weights);
    line_table lines = {0};
    array_for_each (weight, &weights)
        array_push(&lines,
                   {position_of_call(tree, weight->call), weight->flat, weight->cumulative});
    return lines;
}
