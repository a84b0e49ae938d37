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

struct weight_sum {
    float weight; /* in samples, callees included; in the end, the score that decides */
    float life;   /* the part of the run's weight that came with or after its first sample */
};

struct pruning {
    const struct profile *from;
    bool goes_on;
    float least_weight;
    double samples;
    struct outline outline;
    /* By id: in `from`, then in the outline. */
    struct weight_sum *rows, *stacks, *threads;
    struct weight_sum *calls, *thread_groups;
};

static void pruning_deinit(struct pruning *pruning)
{
    outline_deinit(&pruning->outline);
    free(pruning->rows);
    free(pruning->stacks);
    free(pruning->threads);
    free(pruning->calls);
    free(pruning->thread_groups);
}

static void weight_sum_add(struct weight_sum *sum, struct weight_sum part)
{
    sum->weight += part.weight;
    sum->life = fmaxf(sum->life, part.life);
}

/* A row weighs its share of its metric, so that one long wait is not taken for one sample. */
static void weigh_rows(struct pruning *pruning)
{
    const struct profile *from = pruning->from;
    double samples = pruning->samples;
    pruning->rows = xcalloc(from->rows.count, sizeof(struct weight_sum));
    array_for_each (row, &from->rows) {
        double whole = (double)from->metrics.items[row->metric].total;
        double share = whole ? (double)row->total / whole : 0;
        pruning->rows[row - from->rows.items].weight =
            (float)fmax(share * samples, (double)row->count);
    }
    double remaining = samples;
    array_for_each (moment, &from->timeline) {
        weight_sum_add(&pruning->rows[moment->row],
                       (struct weight_sum){0, (float)(remaining / samples)});
        remaining -= moment->count;
    }
}

static float score(const struct pruning *pruning, struct weight_sum sum)
{
    /* One sample says nothing about a rate. */
    if (!pruning->goes_on || sum.weight <= 1)
        return sum.weight;
    return 1 + (sum.weight - 1) * (1 + SHORTEST_LIFE) / (sum.life + SHORTEST_LIFE);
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

/* Turns the sums of a profile's stacks from self weights into scores, of which a caller's is
 * never below its callees'. */
static void score_stacks(const struct pruning *pruning, const struct profile *profile,
                         struct weight_sum *sums)
{
    const struct stack *stacks = profile->stacks.items;
    for (size_t id = profile->stacks.count - 1; id; id--)
        weight_sum_add(&sums[stacks[id].caller], sums[id]);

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
        float weight = score(pruning, sums[id]) + fraction_of(paths[id].hash);
        sums[id].weight = 1 + (weight - 1) / (1 + (float)paths[id].depth / HALVING_DEPTH);
    }
    for (size_t id = profile->stacks.count - 1; id; id--)
        sums[stacks[id].caller].weight = fmaxf(sums[stacks[id].caller].weight, sums[id].weight);
}

static void weigh_everything(struct pruning *pruning)
{
    const struct profile *from = pruning->from;
    pruning->stacks = xcalloc(from->stacks.count, sizeof(struct weight_sum));
    pruning->threads = xcalloc(from->threads.count, sizeof(struct weight_sum));
    pruning->calls = xcalloc(pruning->outline.profile.stacks.count, sizeof(struct weight_sum));
    pruning->thread_groups =
        xcalloc(pruning->outline.profile.threads.count, sizeof(struct weight_sum));
    weigh_rows(pruning);
    array_for_each (row, &from->rows) {
        struct weight_sum sum = pruning->rows[row - from->rows.items];
        weight_sum_add(&pruning->stacks[row->stack], sum);
        weight_sum_add(&pruning->threads[row->thread], sum);
        weight_sum_add(&pruning->calls[pruning->outline.stacks[row->stack]], sum);
        weight_sum_add(&pruning->thread_groups[pruning->outline.threads[row->thread]], sum);
    }
    score_stacks(pruning, from, pruning->stacks);
    score_stacks(pruning, &pruning->outline.profile, pruning->calls);
    for (stack_id id = 0; id < from->stacks.count; id++)
        pruning->stacks[id].weight /= ADDRESS_WEIGHT;
    for (thread_id id = 0; id < pruning->outline.profile.threads.count; id++)
        pruning->thread_groups[id].weight = score(pruning, pruning->thread_groups[id]);
}

static void count_by_rank(const struct weight_sum *sums, size_t count, float least_weight,
                          size_t *counts)
{
    for (size_t id = 1; id < count; id++) {
        if (sums[id].weight >= least_weight) {
            size_t rank = (size_t)(log2f(sums[id].weight / least_weight) * RANKS_PER_DOUBLING);
            counts[MIN(rank, RANK_COUNT - 1)]++;
        }
    }
}

static void raise_least_weight(const struct pruning *pruning, struct coarsening *coarsening)
{
    const struct profile *outline = &pruning->outline.profile;
    size_t counts[RANK_COUNT] = {0};
    count_by_rank(pruning->stacks, pruning->from->stacks.count, coarsening->least_weight, counts);
    count_by_rank(pruning->calls, outline->stacks.count, coarsening->least_weight, counts);
    count_by_rank(pruning->thread_groups, outline->threads.count, coarsening->least_weight, counts);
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

static bool keeps_call(const struct pruning *pruning, stack_id call)
{
    return !call || pruning->calls[call].weight >= pruning->least_weight;
}

/* Copies the last location of a stack whose caller is kept, on top of the caller's copy. */
static stack_id copy_top(const struct pruning *pruning, struct copiers *copiers, stack_id id,
                         stack_id copy)
{
    struct profile *to = copiers->whole.to;
    const struct stack *stack = &pruning->from->stacks.items[id];
    const struct stack *calls = pruning->outline.profile.stacks.items;
    stack_id innermost = pruning->outline.stacks[id];
    stack_id kept = innermost;
    while (!keeps_call(pruning, kept))
        kept = calls[kept].caller;

    if (kept == innermost && pruning->stacks[id].weight >= pruning->least_weight)
        return profile_stack(to, copy, copier_location(&copiers->whole, stack->location));
    if (kept != pruning->outline.stacks[stack->caller])
        copy = profile_stack(to, copy, copier_location(&copiers->outline, calls[kept].location));
    if (kept == innermost)
        return copy;
    copiers->other = copiers->other ?: profile_marker(to, MARKER_OTHER);
    return profile_stack(to, copy, copiers->other);
}

/* Returns the new id of each stack. */
static stack_id *copy_stacks(const struct pruning *pruning, struct copiers *copiers)
{
    stack_id *copies = xcalloc(pruning->from->stacks.count, sizeof *copies);
    for (stack_id id = 1; id < pruning->from->stacks.count; id++) {
        stack_id caller = pruning->from->stacks.items[id].caller;
        copies[id] = keeps_call(pruning, pruning->outline.stacks[caller])
                         ? copy_top(pruning, copiers, id, copies[caller])
                         : copies[caller];
    }
    return copies;
}

static thread_id copy_thread(const struct pruning *pruning, struct copiers *copiers, thread_id id)
{
    struct profile *to = copiers->whole.to;
    thread_id anonymous = pruning->outline.threads[id];
    if (pruning->threads[id].weight >= pruning->samples / MOST_THREAD_IDS)
        return copier_thread(&copiers->whole, id);
    if (!id || pruning->thread_groups[anonymous].weight >= pruning->least_weight)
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

static void copy_rows(const struct pruning *pruning, struct copiers *copiers, row_id *copies)
{
    AUTO_FREE stack_id *stacks = copy_stacks(pruning, copiers);
    for (row_id id = 0; id < pruning->from->rows.count; id++) {
        struct row row = pruning->from->rows.items[id];
        bool keeps_labels = pruning->rows[id].weight >= pruning->least_weight;
        row.thread = copy_thread(pruning, copiers, row.thread);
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

    AUTO(pruning_deinit) struct pruning pruning = {profile, goes_on};
    pruning.samples = (double)coarsening->samples;
    outline_init(&pruning.outline, profile);
    weigh_everything(&pruning);
    raise_least_weight(&pruning, coarsening);
    pruning.least_weight = coarsening->least_weight;

    struct profile rebuilt;
    struct copiers copiers = {0};
    profile_init(&rebuilt);
    copier_init(&copiers.whole, &rebuilt, profile);
    copier_init(&copiers.outline, &rebuilt, &pruning.outline.profile);
    copiers.whole.longest_string = copiers.outline.longest_string = coarsening->longest_string;
    copier_describe(&copiers.whole);
    profile_add_note(&rebuilt, COARSENED_NOTE);
    AUTO_FREE row_id *rows = xcalloc(profile->rows.count, sizeof *rows);
    copy_rows(&pruning, &copiers, rows);
    copier_deinit(&copiers.whole);
    copier_deinit(&copiers.outline);

    array_for_each (moment, &profile->timeline)
        moment->row = rows[moment->row];
    rebuilt.timeline = profile->timeline;
    memset(&profile->timeline, 0, sizeof profile->timeline);
    profile_replace(profile, &rebuilt);
}
