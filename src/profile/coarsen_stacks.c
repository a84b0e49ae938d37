#include "profile/coarsen_stacks.h"

#include <math.h>

#include "profile/coarsen_outline.h"
#include "profile/copy.h"

enum {
    /* Giving up addresses and thread ids changes nothing in the default view, so they go long
     * before any function does: an address needs this many times the least weight, and a thread
     * this part of all samples. */
    ADDRESS_WEIGHT = 16,
    MOST_THREAD_IDS = 16,
    /* A stack this deep counts half, so that one long chain of calls can lose just its end. */
    HALVING_DEPTH = 4096,
    /* Times the longest string: the room for all notes. */
    NOTE_ROOM = 4,
    /* Scores are ranked to about 2%. */
    RANKS_PER_DOUBLING = 32,
    RANK_COUNT = 48 * RANKS_PER_DOUBLING,
};

/* The least part of the run that a new stack is taken to have seen. */
#define SHORTEST_LIFE (1.0F / 32)

#define COARSENED_NOTE                                                                    \
    "The profile reached its size bound, so rare stacks lost their line numbers and the " \
    "rarest may be folded into [other]; raise --max-size for more detail."

struct tally {
    float weight; /* in samples, callees included; in the end, the score that decides */
    float life;   /* the part of the run's weight that came with or after its first sample */
};

struct folder {
    const struct profile *from;
    bool goes_on;
    float least_weight;
    double samples;
    struct outline outline;
    /* By id: in `from`, then in the outline. */
    struct tally *rows, *stacks, *threads;
    struct tally *calls, *thread_groups;
};

static void folder_deinit(struct folder *folder)
{
    outline_deinit(&folder->outline);
    free(folder->rows);
    free(folder->stacks);
    free(folder->threads);
    free(folder->calls);
    free(folder->thread_groups);
}

static void tally_add(struct tally *sum, struct tally part)
{
    sum->weight += part.weight;
    sum->life = fmaxf(sum->life, part.life);
}

/* A row weighs its share of its metric, so that one long wait is not taken for one sample. */
static void tally_rows(struct folder *folder)
{
    const struct profile *from = folder->from;
    double samples = folder->samples;
    folder->rows = xcalloc(from->rows.count, sizeof(struct tally));
    array_for_each (row, &from->rows) {
        double whole = (double)from->metrics.items[row->metric].total;
        double share = whole ? (double)row->total / whole : 0;
        folder->rows[row - from->rows.items].weight =
            (float)fmax(share * samples, (double)row->count);
    }
    double remaining = samples;
    array_for_each (moment, &from->timeline) {
        tally_add(&folder->rows[moment->row], (struct tally){0, (float)(remaining / samples)});
        remaining -= moment->count;
    }
}

static float score(const struct folder *folder, struct tally tally)
{
    /* One sample says nothing about a rate. */
    if (!folder->goes_on || tally.weight <= 1)
        return tally.weight;
    return 1 + (tally.weight - 1) * (1 + SHORTEST_LIFE) / (tally.life + SHORTEST_LIFE);
}

/* Between 0 and 1, and the same in every generation: it breaks ties without regard to time. */
static float fraction_of(uint64_t hash)
{
    return (float)(hash & UINT16_MAX) / (UINT16_MAX + 1);
}

static uint64_t hash_location(const struct profile *profile, location_id id)
{
    const struct location *location = &profile->locations.items[id];
    function_id function = profile->frames.items[location->frame].function;
    const struct interned_string *name =
        &profile->strings.items[profile->functions.items[function].name];
    return hash_mix(hash_bytes(name->text, name->length), location->address);
}

/* Turns the tallies of a profile's stacks from self weights into scores, of which a caller's is
 * never below its callees'. */
static void score_stacks(const struct folder *folder, const struct profile *profile,
                         struct tally *tallies)
{
    const struct stack *stacks = profile->stacks.items;
    for (size_t id = profile->stacks.count - 1; id; id--)
        tally_add(&tallies[stacks[id].caller], tallies[id]);

    AUTO_FREE uint32_t *location_hashes = xcalloc(profile->locations.count, sizeof(uint32_t));
    for (location_id id = 0; id < profile->locations.count; id++)
        location_hashes[id] = (uint32_t)hash_location(profile, id);
    AUTO_FREE struct {
        uint32_t hash, depth;
    } *paths = xcalloc(profile->stacks.count, sizeof *paths);
    for (stack_id id = 1; id < profile->stacks.count; id++) {
        stack_id caller = stacks[id].caller;
        paths[id].hash = (uint32_t)hash_mix((uint64_t)paths[caller].hash << 32,
                                            location_hashes[stacks[id].location]);
        paths[id].depth = paths[caller].depth + 1;
        float weight = score(folder, tallies[id]) + fraction_of(paths[id].hash);
        tallies[id].weight = 1 + (weight - 1) / (1 + (float)paths[id].depth / HALVING_DEPTH);
    }
    for (size_t id = profile->stacks.count - 1; id; id--)
        tallies[stacks[id].caller].weight =
            fmaxf(tallies[stacks[id].caller].weight, tallies[id].weight);
}

static void weigh_everything(struct folder *folder)
{
    const struct profile *from = folder->from;
    folder->stacks = xcalloc(from->stacks.count, sizeof(struct tally));
    folder->threads = xcalloc(from->threads.count, sizeof(struct tally));
    folder->calls = xcalloc(folder->outline.profile.stacks.count, sizeof(struct tally));
    folder->thread_groups = xcalloc(folder->outline.profile.threads.count, sizeof(struct tally));
    tally_rows(folder);
    array_for_each (row, &from->rows) {
        struct tally tally = folder->rows[row - from->rows.items];
        tally_add(&folder->stacks[row->stack], tally);
        tally_add(&folder->threads[row->thread], tally);
        tally_add(&folder->calls[folder->outline.stacks[row->stack]], tally);
        tally_add(&folder->thread_groups[folder->outline.threads[row->thread]], tally);
    }
    score_stacks(folder, from, folder->stacks);
    score_stacks(folder, &folder->outline.profile, folder->calls);
    for (stack_id id = 0; id < from->stacks.count; id++)
        folder->stacks[id].weight /= ADDRESS_WEIGHT;
    for (thread_id id = 0; id < folder->outline.profile.threads.count; id++)
        folder->thread_groups[id].weight = score(folder, folder->thread_groups[id]);
}

static void count_by_rank(const struct tally *tallies, size_t count, float least_weight,
                          size_t *counts)
{
    for (size_t id = 1; id < count; id++) {
        if (tallies[id].weight >= least_weight) {
            size_t rank = (size_t)(log2f(tallies[id].weight / least_weight) * RANKS_PER_DOUBLING);
            counts[MIN(rank, RANK_COUNT - 1)]++;
        }
    }
}

static void raise_least_weight(const struct folder *folder, struct coarsening *coarsening)
{
    const struct profile *outline = &folder->outline.profile;
    size_t counts[RANK_COUNT] = {0};
    count_by_rank(folder->stacks, folder->from->stacks.count, coarsening->least_weight, counts);
    count_by_rank(folder->calls, outline->stacks.count, coarsening->least_weight, counts);
    count_by_rank(folder->thread_groups, outline->threads.count, coarsening->least_weight, counts);
    size_t rank = RANK_COUNT;
    for (coarsening->kept = 0;
         rank && coarsening->kept + counts[rank - 1] <= coarsening->most_kept;)
        coarsening->kept += counts[--rank];
    coarsening->least_weight *= exp2f((float)rank / RANKS_PER_DOUBLING);
}

/* Copies into the new profile, from the old one what stays whole and from the outline the rest. */
struct copiers {
    struct copier whole, outline;
    location_id other; /* 0 until it is needed */
};

static bool keeps_call(const struct folder *folder, stack_id call)
{
    return !call || folder->calls[call].weight >= folder->least_weight;
}

/* Copies the last location of a stack whose caller is kept, on top of the caller's copy. */
static stack_id copy_top(const struct folder *folder, struct copiers *copiers, stack_id id,
                         stack_id copy)
{
    struct profile *to = copiers->whole.to;
    const struct stack *stack = &folder->from->stacks.items[id];
    const struct stack *calls = folder->outline.profile.stacks.items;
    stack_id innermost = folder->outline.stacks[id];
    stack_id kept = innermost;
    while (!keeps_call(folder, kept))
        kept = calls[kept].caller;

    if (kept == innermost && folder->stacks[id].weight >= folder->least_weight)
        return profile_stack(to, copy, copier_location(&copiers->whole, stack->location));
    if (kept != folder->outline.stacks[stack->caller])
        copy = profile_stack(to, copy, copier_location(&copiers->outline, calls[kept].location));
    if (kept == innermost)
        return copy;
    copiers->other = copiers->other ?: profile_marker(to, MARKER_OTHER);
    return profile_stack(to, copy, copiers->other);
}

/* Returns the new id of each stack. */
static stack_id *copy_stacks(const struct folder *folder, struct copiers *copiers)
{
    stack_id *copies = xcalloc(folder->from->stacks.count, sizeof *copies);
    for (stack_id id = 1; id < folder->from->stacks.count; id++) {
        stack_id caller = folder->from->stacks.items[id].caller;
        copies[id] = keeps_call(folder, folder->outline.stacks[caller])
                         ? copy_top(folder, copiers, id, copies[caller])
                         : copies[caller];
    }
    return copies;
}

static thread_id copy_thread(const struct folder *folder, struct copiers *copiers, thread_id id)
{
    struct profile *to = copiers->whole.to;
    thread_id anonymous = folder->outline.threads[id];
    if (folder->threads[id].weight >= folder->samples / MOST_THREAD_IDS)
        return copier_thread(&copiers->whole, id);
    if (!id || folder->thread_groups[anonymous].weight >= folder->least_weight)
        return copier_thread(&copiers->outline, anonymous);
    return profile_thread(to, &(struct thread){.name = profile_string(to, MARKER_OTHER)});
}

/* Drops the notes that do not fit their room. */
static void limit_notes(struct profile *profile, size_t longest_string)
{
    size_t kept = 0;
    for (size_t size = 0; kept < profile->notes.count; kept++) {
        size += MIN(profile->strings.items[profile->notes.items[kept]].length, longest_string);
        if (size > NOTE_ROOM * longest_string)
            break;
    }
    profile->notes.count = kept;
}

static void copy_rows(const struct folder *folder, struct copiers *copiers, row_id *copies)
{
    AUTO_FREE stack_id *stacks = copy_stacks(folder, copiers);
    for (row_id id = 0; id < folder->from->rows.count; id++) {
        struct row row = folder->from->rows.items[id];
        bool keeps_labels = folder->rows[id].weight >= folder->least_weight;
        row.thread = copy_thread(folder, copiers, row.thread);
        row.stack = stacks[row.stack];
        row.labels = keeps_labels ? copier_labels(&copiers->whole, row.labels) : 0;
        copies[id] = profile_add(copiers->whole.to, &row);
    }
}

void profile_fold_stacks(struct profile *profile, struct coarsening *coarsening, bool goes_on)
{
    /* Nothing is looked up in the old profile again, so this much need not be held twice. */
    free(TAKE(profile->stacks.index.slots));
    free(TAKE(profile->rows.index.slots));
    limit_notes(profile, coarsening->longest_string);

    AUTO(folder_deinit) struct folder folder = {profile, goes_on};
    folder.samples = (double)coarsening->samples;
    outline_init(&folder.outline, profile);
    weigh_everything(&folder);
    raise_least_weight(&folder, coarsening);
    folder.least_weight = coarsening->least_weight;

    struct profile rebuilt;
    struct copiers copiers = {0};
    profile_init(&rebuilt);
    copier_init(&copiers.whole, &rebuilt, profile);
    copier_init(&copiers.outline, &rebuilt, &folder.outline.profile);
    copiers.whole.longest_string = copiers.outline.longest_string = coarsening->longest_string;
    copier_describe(&copiers.whole);
    profile_add_note(&rebuilt, COARSENED_NOTE);
    AUTO_FREE row_id *rows = xcalloc(profile->rows.count, sizeof *rows);
    copy_rows(&folder, &copiers, rows);
    copier_deinit(&copiers.whole);
    copier_deinit(&copiers.outline);

    array_for_each (moment, &profile->timeline)
        moment->row = rows[moment->row];
    rebuilt.timeline = profile->timeline;
    memset(&profile->timeline, 0, sizeof profile->timeline);
    profile_replace(profile, &rebuilt);
}
