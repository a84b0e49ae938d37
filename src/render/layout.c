#include "render/layout.h"

#include <math.h>

#define TIGHTENING_MARGIN 0.9

enum {
    MOST_ROWS_IN_LANE = 500,
    FEWEST_ROWS_IN_LANE = 128,
    MOST_ROWS = 1200,
    NOTABLE_PARTS = 200, /* a frame is not folded if it has such a part of the weight itself */
    ROWS_BELOW_SPIKES = 56,
    VISIBLE_PARTS = 2000, /* a frame shows if it is at least one such part of the axis */
};

void layout_deinit(struct box_layout *layout)
{
    free(layout->boxes.items);
    *layout = (struct box_layout){0};
}

void layout_omit(struct box_layout *layout, const struct box *box)
{
    struct box *last = &layout->boxes.items[layout->boxes.count - 1];
    if (last->call == CALL_OMITTED && last->depth == box->depth && last->lane == box->lane &&
        box->start - last->end <= layout->span / VISIBLE_PARTS) {
        last->end = box->end;
        last->total += box->total;
        last->waiting += box->waiting;
        return;
    }
    array_push(&layout->boxes, {box->start, box->end, box->total, box->waiting, CALL_OMITTED,
                                box->depth, box->lane});
}

static uint32_t greatest_depth(const struct box_layout *layout)
{
    uint32_t depth = 0;
    array_for_each (box, &layout->boxes)
        depth = MAX(depth, box->depth);
    return depth;
}

/* For each box, the number of rows that it and its descendants take. */
static uint32_t *measure_heights(const struct box_layout *layout)
{
    uint32_t *heights = xcalloc(layout->boxes.count, sizeof *heights);
    AUTO_FREE uint32_t *tallest = xcalloc(greatest_depth(layout) + 2, sizeof *tallest);
    for (size_t i = layout->boxes.count; i--;) {
        uint32_t depth = layout->boxes.items[i].depth;
        heights[i] = tallest[depth + 1] + 1;
        tallest[depth + 1] = 0;
        tallest[depth] = MAX(tallest[depth], heights[i]);
    }
    return heights;
}

/* For each box, the rows that a fold which began with it would take the place of; 0 if it stays. */
static uint32_t *measure_folds(const struct box_layout *layout, uint32_t rows)
{
    uint32_t leaf_rows = rows / 4;
    uint64_t notable = layout->boxes.items[0].total / NOTABLE_PARTS;
    AUTO_FREE uint32_t *heights = measure_heights(layout);
    uint32_t *folds = xcalloc(layout->boxes.count, sizeof *folds);
    AUTO_FREE struct callees {
        uint64_t total;
        uint32_t longest_fold;
    } *by_depth = xcalloc(greatest_depth(layout) + 2, sizeof *by_depth);
    for (size_t i = layout->boxes.count; i--;) {
        const struct box *box = &layout->boxes.items[i];
        struct callees *siblings = &by_depth[box->depth];
        if (box->depth >= rows - leaf_rows && heights[i] > leaf_rows &&
            box->total - siblings[1].total <= notable)
            folds[i] = siblings[1].longest_fold + 1;
        siblings[1] = (struct callees){0};
        siblings->total += box->total;
        siblings->longest_fold = MAX(siblings->longest_fold, folds[i]);
    }
    return folds;
}

void layout_fold_deep_stacks(struct box_layout *layout)
{
    uint32_t lanes = layout->boxes.items[layout->boxes.count - 1].lane + 1;
    uint32_t rows = MIN(MOST_ROWS_IN_LANE, MAX(MOST_ROWS / lanes, FEWEST_ROWS_IN_LANE));
    uint32_t deepest = greatest_depth(layout);
    if (deepest <= rows)
        return;
    AUTO_FREE uint32_t *folds = measure_folds(layout, rows);
    AUTO_FREE struct caller {
        uint32_t child_depth;
        bool is_in_fold;
    } *callers = xcalloc(deepest + 2, sizeof *callers); /* by their children's old depth */
    size_t kept = 0;
    for (size_t i = 0; i < layout->boxes.count; i++) {
        struct box box = layout->boxes.items[i];
        struct caller *caller = &callers[box.depth];
        bool is_dropped = folds[i] && caller->is_in_fold;
        box.depth = caller->child_depth;
        box.folded_rows = folds[i] > 1 ? folds[i] : 0;
        caller[1] = (struct caller){box.depth + !is_dropped, folds[i] != 0};
        if (!is_dropped)
            layout->boxes.items[kept++] = box;
    }
    layout->boxes.count = kept;
}

/* The rank that no longer fits into `*room` whole; `*room` becomes what is left for it. */
static size_t border_rank(const struct width_histogram *histogram, size_t *room)
{
    size_t rank = WIDTH_RANKS - 1;
    for (; rank && histogram->counts[rank] <= *room; rank--)
        *room -= histogram->counts[rank];
    return rank;
}

double layout_least_width(struct detail detail, const struct width_histogram *histogram,
                          double span)
{
    size_t first_kept = border_rank(histogram, &detail.usual_boxes) + 1;
    size_t steps = 1 << WIDTH_RANK_BITS;
    double fraction = (double)(first_kept % steps) / (double)steps;
    double width = ldexp(1 + fraction, (int)(first_kept / steps)) - 1;
    return MAX(detail.least_share * span, MIN(width, span / VISIBLE_PARTS));
}

/* Boxes of a higher rank are kept, and of this rank those below this depth. */
struct border {
    size_t rank;
    uint32_t depth;
};

static bool is_wide_enough(const struct box *box, const struct box_limits *limits)
{
    bool may_be_spike = box->depth > ROWS_BELOW_SPIKES;
    return box->call != CALL_OMITTED && box_width(box) >= limits->least_width &&
           (!limits->most_depth || box->depth <= limits->most_depth) &&
           (!may_be_spike || box_width(box) >= limits->least_spike_width);
}

static struct border find_border(const struct box_layout *layout, const struct box_limits *limits)
{
    struct width_histogram histogram = {0};
    array_for_each (box, &layout->boxes)
        histogram.counts[width_rank(box_width(box))] += is_wide_enough(box, limits);
    size_t room = limits->most_boxes;
    struct border border = {border_rank(&histogram, &room)};

    /* Cutting hair-thin stacks at one height would look like a ceiling that the program has. */
    if (border.rank < width_rank(layout->span / VISIBLE_PARTS))
        return border;
    size_t by_depth[MOST_ROWS_IN_LANE + 2 * NOTABLE_PARTS + 1] = {0};
    array_for_each (box, &layout->boxes)
        if (width_rank(box_width(box)) == border.rank)
            by_depth[box->depth] += is_wide_enough(box, limits);
    for (; border.depth < LENGTH_OF(by_depth) && by_depth[border.depth] <= room; border.depth++)
        room -= by_depth[border.depth];
    return border;
}

void layout_thin(const struct box_layout *layout, struct box_limits limits,
                 struct box_layout *thinned)
{
    struct border border = find_border(layout, &limits);
    __auto_type boxes = thinned->boxes;
    *thinned = *layout;
    thinned->boxes = boxes;
    thinned->boxes.count = 0;
    uint32_t omitted_depth = UINT32_MAX;
    array_for_each (box, &layout->boxes) {
        if (box->depth > omitted_depth)
            continue;
        size_t rank = width_rank(box_width(box));
        bool fits = rank > border.rank || (rank == border.rank && box->depth < border.depth);
        if (!box->depth || (fits && is_wide_enough(box, &limits))) {
            array_push(&thinned->boxes, *box);
            omitted_depth = UINT32_MAX;
        } else {
            layout_omit(thinned, box);
            omitted_depth = box->depth;
        }
    }
}

size_t count_within_limit(size_t count, size_t bytes, size_t limit)
{
    return (size_t)(TIGHTENING_MARGIN * (double)count * (double)limit / (double)bytes);
}

bool layout_tighten(struct box_limits *limits, const struct box_layout *thinned, size_t bytes,
                    size_t limit)
{
    if (bytes <= limit || !limits->most_boxes)
        return false;
    limits->most_boxes =
        count_within_limit(MIN(limits->most_boxes, thinned->boxes.count), bytes, limit);
    return true;
}

uint32_t layout_rows(const struct box_layout *layout, uint32_t first_rows[MOST_LANES])
{
    uint32_t depths[MOST_LANES] = {0};
    array_for_each (box, &layout->boxes)
        depths[box->lane] = MAX(depths[box->lane], box->depth);
    uint32_t rows = 0;
    for (size_t lane = 0; lane < MOST_LANES; lane++) {
        first_rows[lane] = rows;
        /* Lanes start at depth 1, which leaves an empty row between them. */
        rows += depths[lane] || !lane ? depths[lane] + 1 : 0;
    }
    return rows;
}
