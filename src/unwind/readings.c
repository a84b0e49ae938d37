#include "unwind/readings.h"

#include "base/hash.h"

enum {
    /* Outer frames that last for fewer readings than this may also change between two of them. */
    SHORTEST_STEADY_RUN = 3,
    LEAST_READINGS_PER_CHANGE = 6,
    LEAST_AGREEING_READINGS = 3,
    /* A run vouches for a gap in it that is this many times shorter. */
    RUN_PER_GAP = 4,
};

/* A reading that holds the cut stack's outermost frame. */
struct candidate {
    const struct reading *reading;
    struct overlap overlap;
    uint64_t callers; /* a hash of the frames that it would add */
};

struct candidates {
    struct candidate items[MOST_READINGS];
    size_t count;
};

void readings_deinit(struct readings *readings)
{
    array_for_each (reading, &readings->list)
        free(reading->frames.items);
    free(readings->list.items);
    *readings = (struct readings){0};
}

static void drop(struct readings *readings, size_t index)
{
    struct reading *reading = &readings->list.items[index];
    readings->frame_count -= reading->frames.count;
    free(reading->frames.items);
    memmove(reading, reading + 1, (--readings->list.count - index) * sizeof *reading);
}

void readings_drop_oldest(struct readings *readings)
{
    drop(readings, 0);
}

void readings_add(struct readings *readings, const struct reading *reading)
{
    size_t count = readings->list.count;
    if (count && readings->list.items[count - 1].proof == READING_UNPROVEN)
        drop(readings, count - 1);
    else if (count == MOST_READINGS)
        drop(readings, 0);
    array_push(&readings->list, *reading);
    readings->frame_count += reading->frames.count;
    if (readings->list.count > 1) {
        struct reading *added = &readings->list.items[readings->list.count - 1];
        struct overlap overlap = overlap_find(&added->frames, &added[-1].frames);
        added->is_repeat =
            overlap.covers_cut && overlap.covers_whole && added->has_leaf == added[-1].has_leaf;
    }
}

void readings_check(struct readings *readings, const frame_array *sample, struct occasion occasion)
{
    if (!readings->list.count)
        return;
    struct reading *newest = &readings->list.items[readings->list.count - 1];
    if (newest->proof != READING_UNPROVEN || occasion.time <= newest->occasion.time)
        return;
    struct overlap overlap = overlap_find(sample, &newest->frames);
    if (!overlap.exists || occasion.visit != newest->occasion.visit)
        drop(readings, readings->list.count - 1);
    else if (newest->has_leaf && overlap.covers_whole)
        newest->proof = READING_ALL_FRAMES;
    else
        newest->proof = READING_OUTER_FRAMES;
}

static struct candidate compare(const frame_array *cut, const struct reading *reading)
{
    struct candidate candidate = {reading, overlap_find(cut, &reading->frames)};
    for (size_t i = candidate.overlap.position + 1; i < reading->frames.count; i++)
        candidate.callers = hash_mix(candidate.callers, reading->frames.items[i].code.address);
    return candidate;
}

static void find_candidates(const struct readings *readings, const frame_array *cut,
                            struct candidates *candidates)
{
    candidates->count = 0;
    struct candidate candidate = {0};
    array_for_each (reading, &readings->list) {
        if (!candidate.reading || !reading->is_repeat)
            candidate = compare(cut, reading);
        candidate.reading = reading;
        /* No return address vouches for a reading's leaf: it is only where its sample was. */
        if (reading->has_leaf)
            candidate.overlap.length = MIN(candidate.overlap.length, candidate.overlap.position);
        if (reading->proof != READING_UNPROVEN && candidate.overlap.exists)
            candidates->items[candidates->count++] = candidate;
    }
}

/* The index after the run of equal callers that starts at `start`. */
static size_t run_end(const struct candidates *candidates, size_t start)
{
    size_t end = start;
    while (end < candidates->count &&
           candidates->items[end].callers == candidates->items[start].callers)
        end++;
    return end;
}

static bool are_steady(const struct candidates *candidates)
{
    size_t changes = 0;
    for (size_t start = run_end(candidates, 0), end; start < candidates->count; start = end) {
        end = run_end(candidates, start);
        if (end < candidates->count && end - start < SHORTEST_STEADY_RUN)
            return false;
        changes++;
    }
    return changes * LEAST_READINGS_PER_CHANGE <= candidates->count;
}

static uint64_t time_of(const struct candidates *candidates, size_t index)
{
    return candidates->items[index].reading->occasion.time;
}

static bool shows_whole_sample(const struct candidate *candidate)
{
    return candidate->reading->proof == READING_ALL_FRAMES && candidate->overlap.covers_cut;
}

/* The nearest reading of the same visit that shows the sample's very frames. */
static const struct candidate *choose_nearest(const struct candidates *candidates,
                                              struct occasion occasion)
{
    const struct candidate *nearest = NULL;
    uint64_t nearest_distance = UINT64_MAX;
    array_for_each (candidate, candidates) {
        struct occasion seen = candidate->reading->occasion;
        uint64_t distance = MAX(seen.time, occasion.time) - MIN(seen.time, occasion.time);
        if (shows_whole_sample(candidate) && seen.visit == occasion.visit &&
            distance < nearest_distance) {
            nearest = candidate;
            nearest_distance = distance;
        }
    }
    return nearest;
}

/* Where the reading parts from the sample: its frame there, if that is surely another function. */
static const struct stack_frame *other_function(const struct candidate *candidate,
                                                const frame_array *cut)
{
    const struct overlap *overlap = &candidate->overlap;
    if (overlap->length > overlap->position || overlap->length > overlap->anchor)
        return NULL;
    const struct reading *reading = candidate->reading;
    size_t index = overlap->position - overlap->length;
    const struct stack_frame *frame = &reading->frames.items[index];
    bool is_sure = index || !reading->has_leaf || reading->proof == READING_ALL_FRAMES;
    return is_sure && !is_same_function(frame, &cut->items[overlap->anchor - overlap->length])
               ? frame
               : NULL;
}

/* Whether most readings stay in one function that the sample is not in. The program had then moved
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

/* Whether the sample lies in a visit of one of the readings, or between two of them. */
static bool surround(const struct candidates *candidates, struct occasion occasion)
{
    return candidates->items[0].reading->occasion.visit <= occasion.visit &&
           occasion.visit <= candidates->items[candidates->count - 1].reading->occasion.visit;
}

/* Callers that several readings show with more of the sample's frames than any other callers. */
static const struct candidate *choose_by_inner_frames(const struct candidates *candidates,
                                                      const frame_array *cut,
                                                      struct occasion occasion)
{
    const struct candidate *best = NULL;
    array_for_each (candidate, candidates)
        if (!best || candidate->overlap.length > best->overlap.length)
            best = candidate;
    size_t rival_length = 0;
    /* A rival that merely ends sooner does not show that its callers lead elsewhere. */
    bool has_contrast = false;
    array_for_each (candidate, candidates) {
        if (candidate->callers == best->callers)
            continue;
        rival_length = MAX(rival_length, candidate->overlap.length);
        has_contrast |= !candidate->overlap.covers_whole;
    }
    struct candidates support = {.count = 0};
    bool shows_sample = false;
    array_for_each (candidate, candidates) {
        if (candidate->overlap.length <= rival_length ||
            !(has_contrast || shows_whole_sample(candidate)))
            continue;
        support.items[support.count++] = *candidate;
        shows_sample |= candidate->overlap.covers_cut;
    }
    if (support.count < LEAST_AGREEING_READINGS)
        return NULL;
    if (has_contrast)
        return shows_sample || !show_another_phase(&support, cut) ? best : NULL;
    return surround(&support, occasion) ? best : NULL;
}

/* A run of equal readings around the sample, or close to it if there is no other run. */
static const struct candidate *choose_by_run(const struct candidates *candidates,
                                             const frame_array *cut, uint64_t time)
{
    size_t after = 0;
    while (after < candidates->count && time_of(candidates, after) < time)
        after++;
    for (size_t start = 0, end; start < candidates->count; start = end) {
        end = run_end(candidates, start);
        uint64_t gap;
        if (start < after && after < end)
            gap = time_of(candidates, after) - time_of(candidates, after - 1);
        else if (end - start == candidates->count && !show_another_phase(candidates, cut))
            gap = after ? time - time_of(candidates, end - 1) : time_of(candidates, 0) - time;
        else
            continue;
        uint64_t span = time_of(candidates, end - 1) - time_of(candidates, start);
        return span >= RUN_PER_GAP * gap ? &candidates->items[start] : NULL;
    }
    return NULL;
}

bool readings_complete(const struct readings *readings, frame_array *cut, struct occasion occasion)
{
    struct candidates candidates;
    find_candidates(readings, cut, &candidates);
    bool is_steady = are_steady(&candidates);
    const struct candidate *chosen = is_steady ? choose_nearest(&candidates, occasion) : NULL;
    if (!chosen)
        chosen = choose_by_inner_frames(&candidates, cut, occasion);
    if (!chosen && is_steady)
        chosen = choose_by_run(&candidates, cut, occasion.time);
    if (chosen)
        overlap_join(&chosen->overlap, cut, &chosen->reading->frames);
    return chosen;
}
