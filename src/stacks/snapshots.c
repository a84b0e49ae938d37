#include "stacks/snapshots.h"

#include "base/hash.h"

enum {
    /* Callers that last for fewer snapshots than this may also change between two of them. */
    SHORTEST_STABLE_STREAK = 3,
    LEAST_SNAPSHOTS_PER_CHANGE = 6,
    LEAST_AGREEING_SNAPSHOTS = 3,
    /* A streak has to be this many times longer than a gap in it, to count for the gap. */
    STREAK_PER_GAP = 4,
};

/* A snapshot that holds the cut stack's outermost frame. */
struct candidate {
    const struct snapshot *snapshot;
    struct overlap overlap;
    uint64_t callers; /* a hash of the frames that it would add */
};

struct candidates {
    struct candidate items[MOST_SNAPSHOTS];
    size_t count;
};

void snapshots_deinit(struct snapshots *snapshots)
{
    array_for_each (snapshot, &snapshots->list)
        free(snapshot->frames.items);
    free(snapshots->list.items);
    *snapshots = (struct snapshots){0};
}

static void drop(struct snapshots *snapshots, size_t index)
{
    struct snapshot *snapshot = &snapshots->list.items[index];
    free(snapshot->frames.items);
    memmove(snapshot, snapshot + 1, (--snapshots->list.count - index) * sizeof *snapshot);
}

void snapshots_trim(struct snapshots *snapshots, size_t most_bytes)
{
    size_t bytes = 0;
    size_t kept = 0;
    for (size_t i = snapshots->list.count; i-- > 0; kept++) {
        bytes += snapshots->list.items[i].frames.count * sizeof(struct stack_frame);
        if (kept && bytes > most_bytes)
            break;
    }
    while (snapshots->list.count > kept)
        drop(snapshots, 0);
}

void snapshots_add(struct snapshots *snapshots, const struct snapshot *snapshot)
{
    size_t count = snapshots->list.count;
    if (count && snapshots->list.items[count - 1].confirmed == CONFIRMED_NOTHING)
        drop(snapshots, count - 1);
    else if (count == MOST_SNAPSHOTS)
        drop(snapshots, 0);
    array_push(&snapshots->list, *snapshot);
    if (snapshots->list.count > 1) {
        struct snapshot *added = &snapshots->list.items[snapshots->list.count - 1];
        struct overlap overlap = overlap_find(&added->frames, &added[-1].frames);
        added->is_repeat =
            overlap.covers_cut && overlap.covers_whole && added->has_leaf == added[-1].has_leaf;
    }
}

void snapshots_confirm(struct snapshots *snapshots, const frame_array *sample,
                       struct timestamp when)
{
    if (!snapshots->list.count)
        return;
    struct snapshot *newest = &snapshots->list.items[snapshots->list.count - 1];
    if (newest->confirmed != CONFIRMED_NOTHING || when.time <= newest->when.time)
        return;
    struct overlap overlap = overlap_find(sample, &newest->frames);
    if (!overlap.exists || when.epoch != newest->when.epoch)
        drop(snapshots, snapshots->list.count - 1);
    else if (newest->has_leaf && overlap.covers_whole)
        newest->confirmed = CONFIRMED_ALL_FRAMES;
    else
        newest->confirmed = CONFIRMED_CALLERS;
}

static struct candidate compare(const frame_array *cut, const struct snapshot *snapshot)
{
    struct candidate candidate = {snapshot, overlap_find(cut, &snapshot->frames)};
    for (size_t i = candidate.overlap.position + 1; i < snapshot->frames.count; i++)
        candidate.callers = hash_mix(candidate.callers, snapshot->frames.items[i].code.address);
    return candidate;
}

static void find_candidates(const struct snapshots *snapshots, const frame_array *cut,
                            struct candidates *candidates)
{
    candidates->count = 0;
    struct candidate candidate = {0};
    array_for_each (snapshot, &snapshots->list) {
        if (!candidate.snapshot || !snapshot->is_repeat)
            candidate = compare(cut, snapshot);
        candidate.snapshot = snapshot;
        /* A snapshot's leaf was not read from the stack: it is only where its sample was. */
        if (snapshot->has_leaf)
            candidate.overlap.length = MIN(candidate.overlap.length, candidate.overlap.position);
        if (snapshot->confirmed != CONFIRMED_NOTHING && candidate.overlap.exists)
            candidates->items[candidates->count++] = candidate;
    }
}

/* The index after the streak of equal callers that starts at `start`. */
static size_t streak_end(const struct candidates *candidates, size_t start)
{
    size_t end = start;
    while (end < candidates->count &&
           candidates->items[end].callers == candidates->items[start].callers)
        end++;
    return end;
}

static bool are_stable(const struct candidates *candidates)
{
    size_t changes = 0;
    for (size_t start = streak_end(candidates, 0), end; start < candidates->count; start = end) {
        end = streak_end(candidates, start);
        if (end < candidates->count && end - start < SHORTEST_STABLE_STREAK)
            return false;
        changes++;
    }
    return changes * LEAST_SNAPSHOTS_PER_CHANGE <= candidates->count;
}

static uint64_t time_of(const struct candidates *candidates, size_t index)
{
    return candidates->items[index].snapshot->when.time;
}

static bool shows_whole_sample(const struct candidate *candidate)
{
    return candidate->snapshot->confirmed == CONFIRMED_ALL_FRAMES && candidate->overlap.covers_cut;
}

/* Rule 1. */
static const struct candidate *choose_nearest(const struct candidates *candidates,
                                              struct timestamp when)
{
    const struct candidate *nearest = NULL;
    uint64_t nearest_distance = UINT64_MAX;
    array_for_each (candidate, candidates) {
        struct timestamp seen = candidate->snapshot->when;
        uint64_t distance = MAX(seen.time, when.time) - MIN(seen.time, when.time);
        if (shows_whole_sample(candidate) && seen.epoch == when.epoch &&
            distance < nearest_distance) {
            nearest = candidate;
            nearest_distance = distance;
        }
    }
    return nearest;
}

/* The snapshot's first frame that differs from the sample's, if it is surely another function. */
static const struct stack_frame *other_function(const struct candidate *candidate,
                                                const frame_array *cut)
{
    const struct overlap *overlap = &candidate->overlap;
    if (overlap->length > overlap->position || overlap->length > overlap->anchor)
        return NULL;
    const struct snapshot *snapshot = candidate->snapshot;
    size_t index = overlap->position - overlap->length;
    const struct stack_frame *frame = &snapshot->frames.items[index];
    bool is_sure = index || !snapshot->has_leaf || snapshot->confirmed == CONFIRMED_ALL_FRAMES;
    return is_sure && !is_same_function(frame, &cut->items[overlap->anchor - overlap->length])
               ? frame
               : NULL;
}

/* Whether most snapshots stay in one function that the sample is not in. The program had then moved
 * on, and its outer frames may have too. */
static bool show_another_phase(const struct candidates *candidates, const frame_array *cut)
{
    size_t stays = 0;
    const struct stack_frame *last = NULL;
    array_for_each (candidate, candidates) {
        const struct stack_frame *frame = other_function(candidate, cut);
        stays += frame && last && is_same_function(frame, last);
        last = frame ?: last;
    }
    return 2 * (stays + 1) > candidates->count;
}

/* The candidate that matches most frames of the sample, and how far those with other callers do. */
struct best_match {
    const struct candidate *best;
    size_t others_length;
    /* One of the others goes on into a different call. One that merely ends sooner does not show
     * that its callers cannot lead to the sample. */
    bool others_diverge;
};

static struct best_match find_best_match(const struct candidates *candidates)
{
    struct best_match match = {candidates->items};
    array_for_each (candidate, candidates)
        if (candidate->overlap.length > match.best->overlap.length)
            match.best = candidate;
    array_for_each (candidate, candidates) {
        if (candidate->callers == match.best->callers)
            continue;
        match.others_length = MAX(match.others_length, candidate->overlap.length);
        match.others_diverge |= !candidate->overlap.covers_whole;
    }
    return match;
}

static bool is_told_apart(const struct candidates *candidates, const struct best_match *match,
                          const frame_array *cut)
{
    struct candidates agreeing = {.count = 0};
    bool reaches_leaf = false;
    array_for_each (candidate, candidates) {
        if (candidate->overlap.length <= match->others_length)
            continue;
        agreeing.items[agreeing.count++] = *candidate;
        reaches_leaf |= candidate->overlap.covers_cut;
    }
    return agreeing.count >= LEAST_AGREEING_SNAPSHOTS &&
           (reaches_leaf || !show_another_phase(&agreeing, cut));
}

static bool is_surrounded(const struct candidates *candidates, const struct best_match *match,
                          uint64_t epoch)
{
    size_t count = 0;
    bool has_earlier = false;
    bool has_later = false;
    array_for_each (candidate, candidates) {
        if (candidate->overlap.length <= match->others_length || !shows_whole_sample(candidate))
            continue;
        count++;
        has_earlier |= candidate->snapshot->when.epoch <= epoch;
        has_later |= candidate->snapshot->when.epoch >= epoch;
    }
    return count >= LEAST_AGREEING_SNAPSHOTS && has_earlier && has_later;
}

/* Rules 2 and 3. */
static const struct candidate *choose_best_match(const struct candidates *candidates,
                                                 const frame_array *cut, uint64_t epoch)
{
    const struct best_match match = find_best_match(candidates);
    bool is_sure = match.others_diverge ? is_told_apart(candidates, &match, cut)
                                        : is_surrounded(candidates, &match, epoch);
    return is_sure ? match.best : NULL;
}

/* Rule 4. If all snapshots agree, the sample may also lie shortly before or after them. */
static const struct candidate *choose_by_streak(const struct candidates *candidates,
                                                const frame_array *cut, uint64_t time)
{
    size_t after = 0;
    while (after < candidates->count && time_of(candidates, after) < time)
        after++;
    for (size_t start = 0, end; start < candidates->count; start = end) {
        end = streak_end(candidates, start);
        uint64_t gap;
        if (start < after && after < end)
            gap = time_of(candidates, after) - time_of(candidates, after - 1);
        else if (end - start == candidates->count && !show_another_phase(candidates, cut))
            gap = after ? time - time_of(candidates, end - 1) : time_of(candidates, 0) - time;
        else
            continue;
        uint64_t span = time_of(candidates, end - 1) - time_of(candidates, start);
        return span >= STREAK_PER_GAP * gap ? &candidates->items[start] : NULL;
    }
    return NULL;
}

bool snapshots_complete(const struct snapshots *snapshots, frame_array *cut, struct timestamp when)
{
    struct candidates candidates;
    find_candidates(snapshots, cut, &candidates);
    bool is_stable = are_stable(&candidates);
    const struct candidate *chosen = is_stable ? choose_nearest(&candidates, when) : NULL;
    if (!chosen)
        chosen = choose_best_match(&candidates, cut, when.epoch);
    if (!chosen && is_stable)
        chosen = choose_by_streak(&candidates, cut, when.time);
    if (chosen)
        overlap_join(&chosen->overlap, cut, &chosen->snapshot->frames);
    return chosen;
}
