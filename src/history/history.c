#include "history/history.h"

#include "base/buffer.h"
#include "base/text.h"

enum { SHORT_HASH = 7, WHOLE_HASH = 40, LONGEST_NAME = 500, COMMITS_WITH_PARENT = 5 };

void history_init(struct history *history)
{
    *history = (struct history){0};
    string_table_init(&history->texts);
    string_table_init(&history->series_keys);
}

void history_deinit(struct history *history)
{
    array_for_each (commit, &history->commits)
        free(commit->values.items);
    free(history->commits.items);
    free(history->series.items);
    free(history->merged_ids.items);
    string_table_deinit(&history->texts);
    string_table_deinit(&history->series_keys);
    *history = (struct history){0};
}

string_id history_string(struct history *history, const char *text)
{
    return text ? string_table_intern(&history->texts, text, strnlen(text, LONGEST_NAME)) : 0;
}

uint32_t history_series(struct history *history, struct history_series series)
{
    const uint32_t key[] = {series.kind, series.bigger_is_better,
                            history_string(history, series.name),
                            history_string(history, series.unit)};
    uint32_t index = string_table_intern(&history->series_keys, (const char *)key, sizeof key) - 1;
    if (index == history->series.count) {
        series.name = history_text(history, key[2]);
        series.unit = history_text(history, key[3]);
        array_push(&history->series, series);
    }
    return index;
}

struct history_commit *history_append(struct history *history, const char *id)
{
    size_t count = history->commits.count;
    array_push(&history->commits,
               {.id = history_string(history, id),
                .order = count ? history->commits.items[count - 1].order + 1 : 0});
    return &history->commits.items[count];
}

static int32_t level_of(double value)
{
    return (int32_t)fmin(fmax(round(log(value) / LOG_STEP), LEVEL_OF_ZERO), LARGEST_LEVEL);
}

struct history_value *history_set(struct history *history, struct history_series series,
                                  double value)
{
    struct history_commit *commit = &history->commits.items[history->commits.count - 1];
    size_t known = history->series.count;
    uint32_t index = history_series(history, series);
    /* Long names that are cut short may meet. */
    if (index < known && strlen(series.name) >= LONGEST_NAME)
        array_for_each (earlier, &commit->values)
            if (earlier->series == index)
                return NULL;
    array_push(&commit->values, {index, level_of(value)});
    return &commit->values.items[commit->values.count - 1];
}

void history_set_paired(struct history_value *value, double change, double low, double high)
{
    if (!value || !(low > -1 && high >= low && isfinite(high)))
        return;
    value->ratio = level_of(1 + change);
    value->margin = MAX(level_of((1 + high) / (1 + low)) / 2, 1);
}

static int by_order(const void *left, const void *right, void *context)
{
    const struct history *history = context;
    const struct history_commit *a = left;
    const struct history_commit *b = right;
    return COMPARE(a->order, b->order)
               ?: strcmp(history_text(history, a->id), history_text(history, b->id));
}

static void take_values(struct history *history, struct history_commit *own,
                        const struct history *other, const struct history_commit *commit,
                        const uint32_t *series)
{
    own->machine = history_string(history, history_text(other, commit->machine));
    own->run = commit->run;
    own->attempt = commit->attempt;
    own->time = commit->time;
    own->values.count = 0;
    array_reserve(&own->values, commit->values.count);
    array_for_each (value, &commit->values) {
        own->values.items[own->values.count] = *value;
        own->values.items[own->values.count++].series = series[value->series];
    }
}

static bool is_paired(const struct history_commit *commit)
{
    array_for_each (value, &commit->values)
        if (value->margin)
            return true;
    return false;
}

/* A scheduled run has no parent to pair with, and must not cost the push its ratios. */
static bool supersedes(const struct history_commit *commit, const struct history_commit *other)
{
    int by_run = COMPARE(commit->run, other->run) ?: COMPARE(commit->attempt, other->attempt);
    return (COMPARE(is_paired(commit), is_paired(other)) ?: by_run) > 0;
}

void history_merge(struct history *history, const struct history *other)
{
    AUTO_FREE uint32_t *series = xcalloc(other->series.count + 1, sizeof *series);
    for (size_t i = 0; i < other->series.count; i++)
        series[i] = history_series(history, other->series.items[i]);
    /* By id, one more than the commit's index. */
    AUTO_FREE size_t *places = xcalloc(history->texts.count + other->texts.count, sizeof *places);
    for (size_t i = 0; i < history->commits.count; i++)
        places[history->commits.items[i].id] = i + 1;

    array_for_each (commit, &other->commits) {
        string_id id = history_string(history, history_text(other, commit->id));
        bool is_new = !places[id];
        if (is_new) {
            array_push(&history->commits, {.id = id, .order = commit->order});
            places[id] = history->commits.count;
        }
        struct history_commit *own = &history->commits.items[places[id] - 1];
        own->order = MIN(own->order, commit->order);
        bool is_taken = is_new || supersedes(commit, own);
        if (commit->parent && (is_taken || !own->parent))
            own->parent = history_string(history, history_text(other, commit->parent));
        if (is_taken)
            take_values(history, own, other, commit, series);
    }
    if (history->commits.count)
        qsort_r(history->commits.items, history->commits.count, sizeof *history->commits.items,
                by_order, history);
    array_for_each (id, &other->merged_ids)
        history_note_merged(history, *id);
    if (!history->repository)
        history->repository = history_string(history, history_text(other, other->repository));
}

static int descending(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

void history_note_merged(struct history *history, uint64_t artifact)
{
    if (history_has_merged(history, artifact))
        return;
    array_push(&history->merged_ids, artifact);
    array_sort(&history->merged_ids, descending);
    history->merged_ids.count = MIN(history->merged_ids.count, MOST_MERGED_IDS);
}

bool history_has_merged(const struct history *history, uint64_t artifact)
{
    array_for_each (id, &history->merged_ids)
        if (*id == artifact)
            return true;
    return false;
}

bool history_has_run(const struct history *history, uint64_t run)
{
    array_for_each (commit, &history->commits)
        if (commit->order == run || commit->run == run)
            return true;
    return false;
}

static bool has_commit(const struct history *history, string_id id)
{
    array_for_each (commit, &history->commits)
        if (commit->id == id)
            return true;
    return false;
}

bool history_has_recent_parents(const struct history *history)
{
    size_t count = history->commits.count;
    /* The oldest commit's parent is from before the record. */
    for (size_t i = MAX(count, COMMITS_WITH_PARENT + 1) - COMMITS_WITH_PARENT; i < count; i++)
        if (!has_commit(history, history->commits.items[i].parent))
            return false;
    return count > 1;
}

static bool is_hash(const char *id)
{
    return strlen(id) >= WHOLE_HASH && !id[strspn(id, "0123456789abcdef")];
}

char *history_commit_url(const struct history *history, size_t index)
{
    const char *id = history_text(history, history->commits.items[index].id);
    const char *repository = history_text(history, history->repository);
    bool is_on_web =
        text_starts_with(repository, "https://") || text_starts_with(repository, "http://");
    return is_on_web && is_hash(id) ? xasprintf("%s/commit/%s", repository, id) : NULL;
}

char *history_commit_label(const struct history *history, size_t index)
{
    const char *id = history_text(history, history->commits.items[index].id);
    return is_hash(id) ? xstrndup(id, SHORT_HASH) : xstrdup(id);
}
