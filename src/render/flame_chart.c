#include "render/flame_chart.h"

#include <math.h>

#include "base/clock.h"
#include "render/tracks.h"

/* A thread that the scheduler set aside is still in the same call. After a longer silence it has
 * more likely left the call and come back, so the frames end. */
#define LONGEST_PAUSE (200 * MILLISECOND)

enum { LANE_CELLS = 8192 };

static int by_lane_and_time(const void *left, const void *right)
{
    const struct track *a = left;
    const struct track *b = right;
    return COMPARE(a->lane, b->lane) ?: COMPARE(a->first->start, b->first->start) ?: COMPARE(a->first, b->first);
}

/* Gives each track the first lane that is free all its life, or MOST_LANES. */
static void assign_lanes(struct tracks *tracks)
{
    AUTO_FREE bool *is_taken = xcalloc(MOST_LANES, LANE_CELLS + 1);
    array_for_each (track, &tracks->threads) {
        size_t first = (size_t)(track->first->start / tracks->span * LANE_CELLS);
        size_t count = (size_t)(track->last->end / tracks->span * LANE_CELLS) - first + 1;
        for (; track->lane < MOST_LANES; track->lane++) {
            bool *cells = is_taken + (size_t)track->lane * (LANE_CELLS + 1) + first;
            if (!memchr(cells, true, count)) {
                memset(cells, true, count);
                break;
            }
        }
    }
    array_sort(&tracks->threads, by_lane_and_time);
}

/* One pass over the tracks. An open box holds the running sums as they were at its start. */
struct sweep {
    const struct call_tree *tree;
    const uint32_t *depths; /* by call */
    struct box_layout *layout;
    double least_width;
    struct width_histogram histogram;
    ARRAY(size_t) open; /* boxes, by depth */
    uint64_t total, waiting;
};

static void close_boxes(struct sweep *sweep, size_t remaining, double end)
{
    while (sweep->open.count > remaining) {
        size_t index = sweep->open.items[--sweep->open.count];
        struct box *box = &sweep->layout->boxes.items[index];
        box->end = end;
        box->total = sweep->total - box->total;
        box->waiting = sweep->waiting - box->waiting;
        sweep->histogram.counts[width_rank(box_width(box))]++;
        if (box_width(box) < sweep->least_width) {
            const struct box narrow = *box;
            sweep->layout->boxes.count = index;
            layout_omit(sweep->layout, &narrow);
        }
    }
}

static bool is_open(const struct sweep *sweep, call_id call)
{
    uint32_t depth = sweep->depths[call];
    return depth < sweep->open.count &&
           sweep->layout->boxes.items[sweep->open.items[depth]].call == call;
}

static void enter(struct sweep *sweep, const struct interval *interval, double previous_end,
                  uint32_t lane)
{
    const struct call *calls = sweep->tree->calls.items;
    bool has_paused = interval->start - previous_end >
                      (double)MAX(LONGEST_PAUSE, sweep->tree->profile->time_step);
    call_id shared = interval->call;
    while (shared && (!is_open(sweep, shared) || (has_paused && calls[shared].kind != CALL_THREAD)))
        shared = calls[shared].parent;
    close_boxes(sweep, sweep->depths[shared] + 1, previous_end);

    __auto_type boxes = &sweep->layout->boxes;
    while (sweep->open.count <= sweep->depths[interval->call]) {
        array_push(&sweep->open, boxes->count);
        array_push(boxes, {.start = interval->start,
                           .total = sweep->total,
                           .waiting = sweep->waiting,
                           .depth = (uint32_t)sweep->open.count - 1,
                           .lane = lane});
    }
    for (call_id call = interval->call; call != shared; call = calls[call].parent)
        boxes->items[sweep->open.items[sweep->depths[call]]].call = call;
    sweep->total += interval->weight;
    sweep->waiting += interval->is_waiting ? interval->weight : 0;
}

static void sweep_tracks(struct sweep *sweep, const struct tracks *tracks)
{
    struct box_layout *layout = sweep->layout;
    const struct call *root = &sweep->tree->calls.items[0];
    layout->boxes.count = sweep->open.count = layout->omitted_threads = 0;
    array_push(&layout->boxes,
               {0, layout->span, root->total, call_tree_extras(sweep->tree, 0)->waiting});
    array_push(&sweep->open, 0);
    array_for_each (track, &tracks->threads) {
        if (track->lane == MOST_LANES) {
            layout->omitted_threads++;
            continue;
        }
        double end = track->first->start;
        for (const struct interval *interval = track->first; interval <= track->last; interval++) {
            enter(sweep, interval, end, track->lane);
            end = interval->end;
        }
        close_boxes(sweep, 1, end);
    }
}

void flame_chart_lay_out(const struct call_tree *tree, struct detail detail,
                         struct box_layout *layout)
{
    AUTO_TRACKS tracks;
    tracks_init(&tracks, tree);
    assign_lanes(&tracks);
    layout->span = tracks.span;
    layout->is_timed = tracks.is_timed;
    AUTO_FREE uint32_t *depths = xcalloc(tree->calls.count, sizeof *depths);
    for (size_t call = 1; call < tree->calls.count; call++)
        depths[call] = depths[tree->calls.items[call].parent] + 1;

    /* The first pass keeps nothing, and only learns how many frames there are of each width. */
    struct sweep sweep = {tree, depths, layout, .least_width = INFINITY};
    sweep_tracks(&sweep, &tracks);
    sweep.least_width = layout_least_width(detail, &sweep.histogram, layout->span);
    sweep_tracks(&sweep, &tracks);
    free(sweep.open.items);
}
