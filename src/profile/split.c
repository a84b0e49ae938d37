#include "profile/split.h"

#include "base/file.h"
#include "profile/copy.h"
#include "profile/weighing.h"

enum { DEFAULT_LIMIT = 10 };

const char *split_part_name(const struct profile *profile, thread_id id)
{
    const struct thread *thread = &profile->threads.items[id];
    if (thread->command)
        return profile_text(profile, thread->command);
    const char *program = path_base_name(profile_text(profile, thread->executable));
    return *program ? program : thread->name ? profile_text(profile, thread->name) : MARKER_UNKNOWN;
}

/* Copies the samples of the threads that `ranks` puts between `first` and `last`, or all of them
 * if it is null. A `command` replaces the threads' own. */
static void copy_samples(struct copier *copier, const uint32_t *ranks, uint32_t first,
                         uint32_t last, string_id command)
{
    const struct profile *from = copier->from;
    bool timed = from->timeline.count > 0;
    for (size_t i = 0; i < (timed ? from->timeline.count : from->rows.count); i++) {
        const struct moment *moment = timed ? &from->timeline.items[i] : NULL;
        const struct row *original = &from->rows.items[timed ? moment->row : i];
        if (ranks && (ranks[original->thread] < first || ranks[original->thread] > last))
            continue;
        struct row row = copier_row(copier, original);
        if (command) {
            struct thread thread = copier->to->threads.items[row.thread];
            thread.command = command;
            row.thread = profile_thread(copier->to, &thread);
        }
        if (!timed) {
            profile_add(copier->to, &row);
            continue;
        }
        row.count = moment->count;
        row.total = moment->total;
        profile_add_at(copier->to, &row, moment->time);
    }
}

void profile_set_command(struct profile *profile, const char *command)
{
    struct profile rebuilt;
    profile_init(&rebuilt);
    AUTO_COPIER copier;
    copier_init(&copier, &rebuilt, profile);
    copier_describe(&copier);
    copy_samples(&copier, NULL, 0, 0, profile_string(&rebuilt, command));
    profile_replace(profile, &rebuilt);
}

struct ranked_part {
    const char *name;
    string_id id;
    uint64_t weight;
};

typedef ARRAY(struct ranked_part) candidate_list;

static int compare_candidates(const void *left, const void *right)
{
    const struct ranked_part *a = left;
    const struct ranked_part *b = right;
    return COMPARE(b->weight, a->weight) ?: strcmp(a->name, b->name);
}

/* Lists the parts that have samples, heaviest first, and sets each such thread's place in the
 * list. */
static candidate_list rank_threads(const struct profile *profile, const char *sample_index,
                                   uint32_t *ranks)
{
    AUTO(string_table_deinit) struct string_table names;
    string_table_init(&names);
    AUTO_FREE string_id *thread_names = xcalloc(profile->threads.count, sizeof *thread_names);
    /* Whoever shows the parts reports a metric that is missing. */
    struct weighing shown;
    error_destroy(weighing_choose(profile, sample_index, &shown));
    candidate_list candidates = {0};
    array_reserve(&candidates, profile->threads.count);
    array_for_each (row, &profile->rows) {
        string_id *id = &thread_names[row->thread];
        const char *name = split_part_name(profile, row->thread);
        if (!*id)
            *id = string_table_intern(&names, name, strlen(name));
        if (*id > candidates.count)
            array_push(&candidates, {name, *id});
        if (weighing_includes(&shown, profile, row))
            candidates.items[*id - 1].weight +=
                weighing_apply(shown.weight, row->count, row->total);
    }
    array_sort(&candidates, compare_candidates);
    AUTO_FREE uint32_t *name_ranks = xcalloc(names.count, sizeof *name_ranks);
    for (uint32_t rank = 0; rank < candidates.count; rank++)
        name_ranks[candidates.items[rank].id] = rank;
    for (thread_id thread = 0; thread < profile->threads.count; thread++)
        ranks[thread] = name_ranks[thread_names[thread]];
    return candidates;
}

static struct profile make_part(const struct profile *profile, const char *name,
                                const uint32_t *ranks, uint32_t first, uint32_t last)
{
    struct profile part;
    profile_init(&part);
    AUTO_COPIER copier;
    copier_init(&copier, &part, profile);
    copier_describe(&copier);
    copy_samples(&copier, ranks, first, last, 0);
    for (enum fact_id fact = 0; fact < FACT_COUNT; fact++)
        if (fact_definitions[fact].merge == FACT_ADD ||
            fact_definitions[fact].merge == FACT_KEEP_GREATEST || fact == FACT_RESULTS)
            part.facts[fact] = (struct fact){0};
    profile_set_text_fact(&part, FACT_NAME, name);
    return part;
}

profile_parts profile_split(const struct profile *profile, const struct view_options *view)
{
    AUTO_FREE uint32_t *ranks = xcalloc(profile->threads.count, sizeof *ranks);
    AUTO_FREE candidate_list candidates = rank_threads(profile, view->sample_index, ranks);
    uint32_t kept = (uint32_t)MIN(candidates.count, view->split_limit ?: DEFAULT_LIMIT);
    profile_parts parts = {0};
    for (uint32_t rank = 0; rank < kept; rank++)
        array_push(&parts, make_part(profile, candidates.items[rank].name, ranks, rank, rank));
    if (kept < candidates.count)
        array_push(&parts, make_part(profile, MARKER_OTHER, ranks, kept, UINT32_MAX));
    return parts;
}

void profile_parts_deinit(profile_parts *parts)
{
    array_for_each (part, parts)
        profile_deinit(part);
    free(parts->items);
    *parts = (profile_parts){0};
}
