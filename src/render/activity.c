#include "render/activity.h"

#include <math.h>

#include "render/packed.h"
#include "render/tracks.h"

enum { MOST_GROUPS = 64, LEAST_CELL_BYTES = 2 };
enum { USUAL_SLICES = 100, MOST_SLICES = 500, SAMPLES_IN_SLICE = 16 };

/* A line of the thread filter. */
struct group {
    string_id name;
    uint32_t tid; /* 0 where threads of one name are taken together */
    /* The key ends here. */
    uint64_t weight;
    uint32_t id;
};

/* The written call that a call's own weight is counted in. */
struct owner {
    uint32_t place;
    uint32_t is_callee; /* the call was left out, and this is its nearest caller */
};

struct cell {
    struct owner owner;
    uint32_t group, slice, is_waiting;
    /* The key ends here. */
    uint64_t weight;
};

struct activity {
    const struct call_tree *tree;
    size_t metric;
    const uint32_t *places;  /* by call */
    struct owner *owners;    /* by call */
    uint32_t *thread_groups; /* by thread */
    TABLE(struct group) groups;
    TABLE(struct cell) cells;
};

/* Calls that weigh less than `least_total` own nothing. */
static void find_owners(struct activity *activity, uint64_t least_total)
{
    const struct call_tree *tree = activity->tree;
    struct owner *owners = activity->owners;
    for (size_t id = 1; id < tree->calls.count; id++) {
        const struct call *call = &tree->calls.items[id];
        bool is_kept = activity->places[id] != TABLE_ABSENT && call->total >= least_total;
        owners[id] =
            (struct owner){is_kept ? activity->places[id] : owners[call->parent].place, !is_kept};
    }
}

static uint64_t row_weight(const struct call_tree *tree, const struct row *row)
{
    if (tree->row_calls[row - tree->profile->rows.items] == TABLE_ABSENT)
        return 0;
    return weighing_apply(tree->weight, row->count, row->total);
}

static void collect_groups(struct activity *activity, bool by_name)
{
    const struct profile *profile = activity->tree->profile;
    table_deinit(&activity->groups);
    array_for_each (row, &profile->rows) {
        uint64_t weight = row_weight(activity->tree, row);
        if (!weight)
            continue;
        const struct thread *thread = &profile->threads.items[row->thread];
        const struct group group = {thread->name, by_name ? 0 : thread->tid,
                                    .id = (uint32_t)activity->groups.count};
        uint32_t id = table_intern(&activity->groups, &group, offsetof(struct group, weight));
        activity->groups.items[id].weight += weight;
        activity->thread_groups[row->thread] = id;
    }
}

static int heaviest_first(const void *left, const void *right)
{
    const struct group *a = left;
    const struct group *b = right;
    return COMPARE(b->weight, a->weight) ?: COMPARE(a->id, b->id);
}

/* One group for each thread; if they are too many, for each name; and the lightest as one. */
static void group_threads(struct activity *activity)
{
    collect_groups(activity, false);
    if (activity->groups.count > MOST_GROUPS)
        collect_groups(activity, true);
    array_sort(&activity->groups, heaviest_first);
    AUTO_FREE uint32_t *ranks = xcalloc(activity->groups.count + 1, sizeof *ranks);
    for (uint32_t rank = 0; rank < activity->groups.count; rank++)
        ranks[activity->groups.items[rank].id] = MIN(rank, MOST_GROUPS);
    for (size_t thread = 0; thread < activity->tree->profile->threads.count; thread++)
        activity->thread_groups[thread] = ranks[activity->thread_groups[thread]];
}

static json_t *name_groups(const struct activity *activity, struct styles *styles)
{
    json_t *names = json_array();
    for (size_t i = 0; i < MIN(activity->groups.count, MOST_GROUPS); i++) {
        const struct group *group = &activity->groups.items[i];
        string_id name = styles_intern(styles, profile_text(activity->tree->profile, group->name));
        const char *text = name ? string_table_text(&styles->texts, name) : MARKER_UNKNOWN;
        json_array_append_new(names, group->tid ? json_sprintf("%s (%u)", text, group->tid)
                                                : json_string(text));
    }
    if (activity->groups.count > MOST_GROUPS)
        json_array_append_new(names, json_string(MARKER_OTHER));
    return names;
}

static void add_cell(struct activity *activity, struct cell cell)
{
    uint64_t weight = cell.weight;
    cell.weight = 0;
    if (weight) {
        uint32_t id = table_intern(&activity->cells, &cell, offsetof(struct cell, weight));
        activity->cells.items[id].weight += weight;
    }
}

static void count_rows(struct activity *activity)
{
    const struct profile *profile = activity->tree->profile;
    array_for_each (row, &profile->rows) {
        uint64_t weight = row_weight(activity->tree, row);
        if (weight)
            add_cell(activity,
                     (struct cell){
                         activity->owners[activity->tree->row_calls[row - profile->rows.items]],
                         activity->thread_groups[row->thread], 0,
                         row_traits(profile, row)->is_off_cpu, weight});
    }
}

/* A long wait is shared among the slices that it covers, so that its parts still add up. */
static void count_interval(struct activity *activity, const struct interval *interval,
                           double slice_length, uint32_t slices)
{
    struct cell cell = {activity->owners[interval->call], activity->thread_groups[interval->thread],
                        MIN((uint32_t)(interval->start / slice_length), slices - 1),
                        interval->is_waiting};
    for (uint64_t counted = 0; counted < interval->weight; counted += cell.weight, cell.slice++) {
        double slice_end = (cell.slice + 1) * slice_length;
        uint64_t due = interval->weight;
        if (slice_end < interval->end && cell.slice + 1 < slices) {
            double share =
                MAX(slice_end - interval->start, 0) / MAX(interval->end - interval->start, 1);
            due = MIN(due, round_to_weight(share * (double)interval->weight));
        }
        cell.weight = due - counted;
        add_cell(activity, cell);
    }
}

static void count_intervals(struct activity *activity, const struct tracks *tracks, uint32_t slices,
                            size_t most_cells)
{
    array_for_each (interval, &tracks->intervals)
        if (activity->cells.count <= most_cells)
            count_interval(activity, interval, tracks->span / slices, slices);
}

static int by_place(const void *left, const void *right)
{
    const struct cell *a = left;
    const struct cell *b = right;
    return COMPARE(a->owner.place, b->owner.place) ?: memcmp(a, b, offsetof(struct cell, weight));
}

/* Leaves the cells sorted, and no longer a table. */
static void write_cells(struct activity *activity, struct buffer *out)
{
    enum { FIELDS = 6 };
    struct buffer columns[FIELDS] = {0};
    uint32_t place = 0;
    array_sort(&activity->cells, by_place);
    array_for_each (cell, &activity->cells) {
        const uint64_t record[FIELDS] = {
            cell->owner.place - place, cell->weight,    cell->slice, cell->group,
            cell->owner.is_callee,     cell->is_waiting};
        for (size_t i = 0; i < FIELDS; i++)
            buffer_append_varint(&columns[i], record[i]);
        place = cell->owner.place;
    }
    packed_write("activity", activity->metric, columns, FIELDS, out);
}

/* With only a few samples in each slice, the timeline would show nothing but chance. */
static uint32_t finest_slices(const struct tracks *tracks, uint64_t time_step)
{
    if (!tracks->is_timed)
        return 1;
    size_t slices = MAX(tracks->intervals.count / SAMPLES_IN_SLICE, USUAL_SLICES);
    double steps = ceil(tracks->span / (double)MAX(time_step, 1));
    return (uint32_t)MIN((double)MIN(slices, MOST_SLICES), steps);
}

/* Gives up fine slices first, and then the lightest frames. Returns the number of slices. */
static uint32_t write_bounded(struct activity *activity, const struct tracks *tracks, size_t limit,
                              struct buffer *out)
{
    size_t start = out->size;
    size_t most_cells = limit / LEAST_CELL_BYTES;
    uint32_t slices = finest_slices(tracks, activity->tree->profile->time_step);
    double whole = (double)activity->tree->calls.items[0].total;
    double lightest = whole / (double)most_cells;
    for (double least_total = 0;; out->size = start) {
        table_deinit(&activity->cells);
        find_owners(activity, round_to_weight(least_total));
        if (tracks->is_timed)
            count_intervals(activity, tracks, slices, most_cells);
        else
            count_rows(activity);
        write_cells(activity, out);
        if (activity->cells.count <= most_cells && out->size - start <= limit)
            return slices;
        if (slices > USUAL_SLICES)
            slices = MAX(slices / 2, USUAL_SLICES);
        else if (least_total > whole)
            slices = MAX(slices / 2, 1);
        else
            least_total = 2 * MAX(least_total, lightest);
    }
}

json_t *activity_write(struct picture *picture, const uint32_t *places, size_t limit,
                       struct buffer *out)
{
    const struct call_tree *tree = &picture->tree;
    AUTO_FREE struct owner *owners = xcalloc(tree->calls.count, sizeof *owners);
    AUTO_FREE uint32_t *thread_groups = xcalloc(tree->profile->threads.count, sizeof(uint32_t));
    struct activity activity = {tree, picture->number, places, owners, thread_groups};
    group_threads(&activity);
    AUTO_TRACKS tracks = {0};
    if (tracks_exist(tree))
        tracks_init(&tracks, tree);

    json_t *settings = NULL;
    if (tracks.is_timed || activity.groups.count > 1) {
        uint32_t slices = write_bounded(&activity, &tracks, limit, out);
        settings = json_pack("{s:o, s:i, s:f}", "threads", name_groups(&activity, &picture->styles),
                             "slices", slices, "duration", tracks.span);
    }
    table_deinit(&activity.groups);
    table_deinit(&activity.cells);
    return settings;
}
