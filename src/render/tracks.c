#include "render/tracks.h"

/* Samples do not come exactly a period apart. A gap of less than so many periods is no pause. */
#define JITTER 1.5

static bool is_shown(const struct call_tree *tree, const struct moment *moment)
{
    return tree->row_calls[moment->row] != TABLE_ABSENT && call_tree_moment_weight(tree, moment);
}

/* The time of a row of memory is when it was written, not when the memory was allocated. */
bool tracks_exist(const struct call_tree *tree)
{
    array_for_each (moment, &tree->profile->timeline)
        if (is_shown(tree, moment))
            return !tree->differential &&
                   !metric_traits(&tree->profile->metrics.items[tree->metric])->is_memory;
    return false;
}

/* Folded text has neither threads nor a duration, and numbers its lines in place of times. */
static bool is_timed(const struct profile *profile)
{
    bool has_clock = profile->facts[FACT_WALL_TIME].known || profile->threads.count > 1;
    array_for_each (moment, &profile->timeline)
        if (moment->time)
            return has_clock;
    return false;
}

/* A counting sort by thread, which keeps each thread's moments in order. */
static void collect_intervals(struct tracks *tracks, const struct call_tree *tree)
{
    const struct profile *profile = tree->profile;
    const struct row *rows = profile->rows.items;
    AUTO_FREE size_t *next = xcalloc(profile->threads.count + 1, sizeof *next);
    array_for_each (moment, &profile->timeline)
        next[(tracks->is_timed ? rows[moment->row].thread : 0) + 1] += is_shown(tree, moment);
    for (size_t thread = 0; thread < profile->threads.count; thread++)
        next[thread + 1] += next[thread];
    tracks->intervals.count = next[profile->threads.count];
    array_reserve(&tracks->intervals, tracks->intervals.count);
    array_for_each (moment, &profile->timeline) {
        if (!is_shown(tree, moment))
            continue;
        const struct row *row = &rows[moment->row];
        thread_id thread = tracks->is_timed ? row->thread : 0;
        tracks->intervals.items[next[thread]++] =
            (struct interval){.start = (double)moment->time,
                              .weight = call_tree_moment_weight(tree, moment),
                              .call = tree->row_calls[moment->row],
                              .thread = thread,
                              .order = (uint32_t)(moment - profile->timeline.items),
                              .is_waiting = row_traits(profile, row)->is_off_cpu};
    }
}

static int by_time(const void *left, const void *right)
{
    const struct interval *a = left;
    const struct interval *b = right;
    return COMPARE(a->start, b->start) ?: COMPARE(a->order, b->order);
}

/* Running and waiting are each in order, but need not be so together. */
static void put_in_order(const struct track *track)
{
    for (const struct interval *interval = track->first; interval < track->last; interval++)
        if (interval[0].start > interval[1].start) {
            qsort(track->first, (size_t)(track->last - track->first) + 1, sizeof *interval,
                  by_time);
            return;
        }
}

static int heaviest_first(const void *left, const void *right)
{
    const struct track *a = left;
    const struct track *b = right;
    return COMPARE(b->weight, a->weight) ?: COMPARE(a->first, b->first);
}

static void divide_into_tracks(struct tracks *tracks)
{
    array_for_each (interval, &tracks->intervals) {
        if (!tracks->threads.count || interval->thread != interval[-1].thread)
            array_push(&tracks->threads, {.first = interval});
        struct track *track = &tracks->threads.items[tracks->threads.count - 1];
        track->last = interval;
        track->weight += interval->weight;
    }
    array_sort(&tracks->threads, heaviest_first);
}

/* For weights that are not time, such as cycles: the median time that one unit took. */
static double estimate_nanoseconds_per_unit(const struct tracks *tracks)
{
    AUTO_ARRAY(double) rates = {0};
    array_for_each (track, &tracks->threads)
        for (const struct interval *next = track->first + 1; next <= track->last; next++)
            if (next->start > next[-1].start)
                array_push(&rates, (next->start - next[-1].start) / (double)next->weight);
    array_sort(&rates, ascending_doubles);
    return rates.count ? rates.items[rates.count / 2] : 1;
}

/* Intervals of one time follow each other, squeezed if need be to end before the next time. */
static void give_durations(const struct track *track, double nanoseconds_per_unit)
{
    for (struct interval *next = track->first; next <= track->last;) {
        struct interval *interval = next;
        double position = interval->start;
        double weight = 0;
        for (; next <= track->last && next->start == position; next++)
            weight += (double)next->weight;
        double duration = MIN(weight * nanoseconds_per_unit, 0x1p62);
        bool is_followed = next <= track->last && next->start - position < duration * (1 + JITTER);
        double end = is_followed ? next->start : position + duration;
        double scale = (end - position) / weight;
        for (; interval < next; interval++) {
            interval->start = position;
            interval->end = position = MIN(position + (double)interval->weight * scale, end);
        }
    }
}

void tracks_init(struct tracks *tracks, const struct call_tree *tree)
{
    *tracks = (struct tracks){.is_timed = is_timed(tree->profile)};
    collect_intervals(tracks, tree);
    divide_into_tracks(tracks);
    if (!tracks->is_timed) {
        array_for_each (interval, &tracks->intervals) {
            interval->start = tracks->span;
            interval->end = tracks->span += (double)interval->weight;
        }
        return;
    }
    array_for_each (track, &tracks->threads)
        put_in_order(track);
    double nanoseconds_per_unit =
        tree->nanoseconds_per_unit ?: estimate_nanoseconds_per_unit(tracks);
    tracks->span = (double)tree->profile->facts[FACT_WALL_TIME].value;
    array_for_each (track, &tracks->threads) {
        give_durations(track, nanoseconds_per_unit);
        tracks->span = MAX(tracks->span, track->last->end);
    }
}

void tracks_deinit(struct tracks *tracks)
{
    free(tracks->intervals.items);
    free(tracks->threads.items);
}
