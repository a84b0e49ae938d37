#include "compare/blame_line.h"

#include <math.h>

#include "compare/names.h"

enum { FEWEST_SAMPLES = 10 };

struct line {
    /* From the function's first line, which edits above it do not change. */
    int64_t offset;
    /* The key ends here. */
    side_weights weights;
    const char *file; /* these three are head's, or null and 0 */
    uint32_t number, function_start;
};

struct lines {
    TABLE(struct line) table;
};

static void lines_deinit(struct lines *lines)
{
    table_deinit(&lines->table);
}

static uint32_t add_line(struct lines *lines, const struct run_tree *run, const struct frame *frame)
{
    const struct profile *profile = run->tree.profile;
    const struct function *function = &profile->functions.items[frame->function];
    const struct line key = {(int64_t)frame->line - function->start_line};
    uint32_t id = table_intern(&lines->table, &key, offsetof(struct line, weights));
    struct line *line = &lines->table.items[id];
    if (run->side == HEAD && function->file) {
        line->file = profile_text(profile, function->file);
        line->number = frame->line;
        line->function_start = function->start_line;
    }
    return id;
}

/* A sample counts for the line of the function's innermost frame. Where a library call carries the
 * change, only samples below such a frame count. */
static void add_run(struct lines *lines, const struct run_tree *run, double runs,
                    const struct function_change *blamed)
{
    const struct call_tree *tree = &run->tree;
    const struct profile *profile = tree->profile;
    AUTO_FREE bool *is_blamed = xcalloc(profile->functions.count, sizeof *is_blamed);
    AUTO_BUFFER name = {0};
    for (function_id id = 1; id < profile->functions.count; id++) {
        const char *text = profile_text(profile, profile->functions.items[id].name);
        is_blamed[id] = !strcmp(name_across_builds(text, &name), blamed->name);
    }
    AUTO_FREE uint32_t *line_plus_one = xcalloc(tree->calls.count, sizeof *line_plus_one);
    for (call_id id = 1; id < tree->calls.count; id++) {
        const struct call *call = &tree->calls.items[id];
        const struct frame *frame = &profile->frames.items[call->frame];
        bool is_in_it = is_blamed[frame->function];
        line_plus_one[id] =
            is_in_it ? add_line(lines, run, frame) + 1 : line_plus_one[call->parent];
        if (line_plus_one[id] && !(is_in_it && blamed->through))
            lines->table.items[line_plus_one[id] - 1].weights[run->side] +=
                (double)call->self * run->factor / run->batch_size / runs;
    }
}

static void blame_line(struct comparison *comparison, struct function_change *blamed,
                       const struct run_trees *trees, const struct paths *paths)
{
    AUTO(lines_deinit) struct lines lines = {0};
    array_reserve(&lines.table, 1);
    array_for_each (run, &trees->runs)
        add_run(&lines, run, (double)paths->run_counts[run->side], blamed);
    const struct line *best = NULL;
    double most = -INFINITY;
    array_for_each (line, &lines.table) {
        double gain = line->weights[HEAD] - comparison->machine_factor * line->weights[BASE];
        if (line->file && line->number && gain > most) {
            best = line;
            most = gain;
        }
    }
    if (!best)
        return;
    bool stands_out = blamed->excess > 0 && most >= FEWEST_SAMPLES * paths->sample_weights[HEAD];
    blamed->file = comparison_keep_text(comparison, "%s", best->file);
    blamed->line = stands_out ? best->number : best->function_start;
}

struct error *blame_lines(struct comparison *comparison, const struct evidence *evidence,
                          const struct compare_options *options, const struct paths *paths)
{
    if (!comparison->functions.count || !comparison->functions.items[0].blamed)
        return NULL;
    struct view_options view = comparable_view(&options->view);
    view.granularity = GRANULARITY_LINES;
    const struct runs sides[SIDES] = {evidence_current_base(evidence), evidence->profiles[HEAD]};
    AUTO_RUN_TREES trees = {0};
    TRY(run_trees_init(&trees, sides, &view));
    array_for_each (function, &comparison->functions)
        if (function->blamed)
            blame_line(comparison, function, &trees, paths);
    return NULL;
}
