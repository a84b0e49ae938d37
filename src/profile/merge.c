#include "profile/merge.h"

#include "profile/copy.h"
#include "profile/memory_metrics.h"

/* Without the ":ppp" that perf adds by itself: precision does not change what is counted. */
static size_t counted_event_length(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon && !colon[1 + strspn(colon + 1, "pP")] ? (size_t)(colon - name) : strlen(name);
}

static bool metrics_match(const struct profile *a, const struct metric *of_a,
                          const struct profile *b, const struct metric *of_b)
{
    const char *name = profile_text(a, of_a->name), *other = profile_text(b, of_b->name);
    size_t length = counted_event_length(name);
    /* A pprof file has no roles. */
    bool roles_agree = of_a->role == of_b->role || metric_traits(of_a)->is_memory ||
                       metric_traits(of_b)->is_memory;
    if (!roles_agree || length != counted_event_length(other) || memcmp(name, other, length) != 0)
        return false;
    /* Each format has its own word for the unit of plain samples. */
    return !strcmp(name, "samples") ||
           !strcmp(profile_text(a, of_a->unit), profile_text(b, of_b->unit));
}

/* The first metrics of a pprof file of one event, whose counts other formats keep with the event.
 */
enum { RESTATED_COUNTS, RESTATED_EVENT };

/* Whether `profile` starts with those, and `other` has just the event, and perhaps memory. */
static bool restates_counts(const struct profile *profile, const struct profile *other)
{
    if (!other->metrics.count || profile->metrics.count != other->metrics.count + 1)
        return false;
    for (metric_id id = 1; id < other->metrics.count; id++)
        if (!metric_traits(&other->metrics.items[id])->is_memory)
            return false;
    const struct metric *counts = &profile->metrics.items[RESTATED_COUNTS];
    const struct metric *event = &profile->metrics.items[RESTATED_EVENT];
    return !strcmp(profile_text(profile, counts->name), "samples") && !counts->decimals &&
           event->count_is_known && other->metrics.items[0].count_is_known &&
           metrics_match(profile, event, other, &other->metrics.items[0]);
}

/* Finds each metric of `from` in `into`, where they may stand in another order. One that `into`
 * holds as the counts of another is TABLE_ABSENT. */
static bool pair_metrics(const struct profile *into, const struct profile *from, metric_id *pairs)
{
    bool into_restates = restates_counts(into, from);
    bool from_restates = restates_counts(from, into);
    size_t count = into->metrics.count;
    if (count - into_restates != from->metrics.count - from_restates)
        return false;
    AUTO_FREE bool *taken = xcalloc(count, sizeof *taken);
    taken[RESTATED_COUNTS] = into_restates;
    pairs[RESTATED_COUNTS] = TABLE_ABSENT;
    for (metric_id id = from_restates; id < from->metrics.count; id++) {
        metric_id other = 0;
        while (taken[other] ||
               !metrics_match(into, &into->metrics.items[other], from, &from->metrics.items[id]))
            if (++other == count)
                return false;
        taken[other] = true;
        pairs[id] = other;
    }
    return true;
}

static void describe_metrics(const struct profile *profile, struct buffer *out)
{
    array_for_each (metric, &profile->metrics)
        buffer_printf(out, "%s%s/%s", out->size ? ", " : "", profile_text(profile, metric->name),
                      profile_text(profile, metric->unit));
}

static struct error *mismatch_error(const struct profile *into, const struct profile *from)
{
    AUTO_BUFFER first = {0};
    AUTO_BUFFER second = {0};
    describe_metrics(into, &first);
    describe_metrics(from, &second);
    return error_new("the sample types differ (%s against %s), so they cannot be added; "
                     "give these inputs one at a time or, if their counts mean the same, "
                     "collapse each to folded text first",
                     buffer_text(&first), buffer_text(&second));
}

static uint64_t with_more_decimals(struct profile *profile, uint64_t total, uint32_t decimals)
{
    for (; decimals; decimals--)
        profile->overflowed |= __builtin_mul_overflow(total, 10, &total);
    return total;
}

static void raise_decimals(struct profile *profile, metric_id id, uint32_t decimals)
{
    struct metric *metric = &profile->metrics.items[id];
    if (decimals <= metric->decimals)
        return;
    uint32_t more = decimals - metric->decimals;
    metric->decimals = decimals;
    metric->total = with_more_decimals(profile, metric->total, more);
    metric->period = with_more_decimals(profile, metric->period, more);
    array_for_each (row, &profile->rows)
        if (row->metric == id)
            row->total = with_more_decimals(profile, row->total, more);
    array_for_each (moment, &profile->timeline)
        if (profile->rows.items[moment->row].metric == id)
            moment->total = with_more_decimals(profile, moment->total, more);
}

/* The first time that lies after everything in the profile. */
static uint64_t end_of_run(const struct profile *profile)
{
    uint64_t end = profile->facts[FACT_WALL_TIME].value;
    array_for_each (moment, &profile->timeline)
        end = MAX(end, moment->time + MAX(profile->time_step, 1));
    return end;
}

static uint64_t converted_total(struct copier *copier, const metric_id *pairs, metric_id metric,
                                uint64_t total)
{
    return with_more_decimals(copier->to, total,
                              copier->to->metrics.items[pairs[metric]].decimals -
                                  copier->from->metrics.items[metric].decimals);
}

static void drop_rows(struct profile *profile, metric_id metric)
{
    size_t kept = 0;
    array_for_each (moment, &profile->timeline)
        if (profile->rows.items[moment->row].metric != metric)
            profile->timeline.items[kept++] = *moment;
    profile->timeline.count = kept;

    __auto_type old = profile->rows;
    memset(&profile->rows, 0, sizeof profile->rows);
    AUTO_FREE row_id *ids = xcalloc(old.count, sizeof *ids);
    array_for_each (row, &old)
        if (row->metric != metric)
            ids[row - old.items] = table_intern(&profile->rows, row, offsetof(struct row, count));
    table_deinit(&old);
    array_for_each (moment, &profile->timeline)
        moment->row = ids[moment->row];
    profile->metrics.items[metric].count = profile->metrics.items[metric].total = 0;
    profile->generation++;
}

/* Two runs did not hold their peaks at once, so the larger stands for both. */
static void keep_larger_peaks(struct profile *into, const struct profile *from, metric_id *pairs)
{
    for (metric_id id = 0; id < from->metrics.count; id++) {
        const struct metric *added = &from->metrics.items[id];
        /* A pprof file has only the name to tell by. */
        bool is_peak = metric_traits(added)->is_peak ||
                       !strcmp(profile_text(from, added->name), METRIC_NAME_PEAK_SPACE);
        if (pairs[id] == TABLE_ABSENT || !is_peak)
            continue;
        if (added->total > into->metrics.items[pairs[id]].total)
            drop_rows(into, pairs[id]);
        else
            pairs[id] = TABLE_ABSENT;
    }
}

static void merge_samples(struct copier *copier, const metric_id *pairs)
{
    struct profile *into = copier->to;
    const struct profile *from = copier->from;
    bool adds_counts = restates_counts(into, from);
    bool keeps_timeline = (into->timeline.count || !into->rows.count) &&
                          (from->timeline.count || !from->rows.count) && !adds_counts &&
                          !restates_counts(from, into);
    uint64_t step = MAX(MAX(into->time_step, from->time_step), 1);
    uint64_t start = roundup(end_of_run(into), step);
    into->time_step = MAX(into->time_step, from->time_step);

    AUTO_FREE row_id *rows = xcalloc(from->rows.count, sizeof *rows);
    array_for_each (row, &from->rows) {
        if (pairs[row->metric] == TABLE_ABSENT)
            continue;
        struct row copy = copier_row(copier, row);
        copy.metric = pairs[row->metric];
        copy.total = converted_total(copier, pairs, row->metric, row->total);
        rows[row - from->rows.items] = profile_add(into, &copy);
        if (adds_counts && copy.metric == RESTATED_EVENT)
            profile_add(into, &(struct row){RESTATED_COUNTS, copy.thread, copy.stack, copy.labels,
                                            copy.count, copy.count});
    }
    if (!keeps_timeline) {
        into->timeline.count = 0;
        return;
    }
    array_for_each (moment, &from->timeline) {
        metric_id metric = from->rows.items[moment->row].metric;
        if (pairs[metric] == TABLE_ABSENT)
            continue;
        array_push(&into->timeline, {start + moment->time, rows[moment->row], moment->count,
                                     converted_total(copier, pairs, metric, moment->total)});
    }
}

/* After the samples. */
static void merge_metric(struct metric *merged, const struct metric *added)
{
    /* The counts of a pprof file are not those of its memory samples. */
    merged->count_is_known &= added->count_is_known && merged->role == added->role;
    if (merged->period != added->period)
        merged->period =
            merged->count_is_known && merged->count ? merged->total / merged->count : 0;
}

static uint64_t merge_values(enum fact_merge rule, uint64_t first, uint64_t second)
{
    switch (rule) {
    case FACT_ADD:
        return first + MIN(second, UINT64_MAX - first);
    case FACT_KEEP_LEAST:
        return MIN(first, second);
    case FACT_KEEP_GREATEST:
        return MAX(first, second);
    default:
        return first;
    }
}

/* Older recordings lack these, and a sum over some of the runs would not go with the wall time. */
static bool lacks_usage(const struct profile *profile, enum fact_id id)
{
    return (id == FACT_PEAK_MEMORY || id == FACT_CPU_WAIT_TIME || id == FACT_BLOCKED_TIME) &&
           profile->facts[FACT_WALL_TIME].known && !profile->facts[id].known;
}

static void merge_facts_and_notes(struct copier *copier)
{
    struct profile *into = copier->to;
    const struct profile *from = copier->from;
    bool is_partial[FACT_COUNT];
    for (enum fact_id id = 0; id < FACT_COUNT; id++)
        is_partial[id] = lacks_usage(into, id) || lacks_usage(from, id);
    for (enum fact_id id = 0; id < FACT_COUNT; id++) {
        if (is_partial[id])
            into->facts[id] = (struct fact){0};
        if (is_partial[id] || !from->facts[id].known)
            continue;
        uint64_t value = from->facts[id].value;
        if (fact_definitions[id].is_text)
            value = copier_string(copier, (string_id)value);
        if (into->facts[id].known)
            value = merge_values(fact_definitions[id].merge, into->facts[id].value, value);
        profile_set_fact(into, id, value);
    }
    array_for_each (note, &from->notes)
        profile_add_note(into, profile_text(from, *note));
}

struct error *profile_merge(struct profile *into, const struct profile *from)
{
    AUTO_COPIER copier;
    copier_init(&copier, into, from);
    if (!into->metrics.count)
        copier_metrics(&copier);
    AUTO_FREE metric_id *pairs = xcalloc(from->metrics.count, sizeof *pairs);
    if (from->metrics.count && !pair_metrics(into, from, pairs))
        return mismatch_error(into, from);

    for (metric_id id = 0; id < from->metrics.count; id++)
        if (pairs[id] != TABLE_ABSENT)
            raise_decimals(into, pairs[id], from->metrics.items[id].decimals);
    keep_larger_peaks(into, from, pairs);
    merge_samples(&copier, pairs);
    for (metric_id id = 0; id < from->metrics.count; id++)
        if (pairs[id] != TABLE_ABSENT)
            merge_metric(&into->metrics.items[pairs[id]], &from->metrics.items[id]);
    merge_facts_and_notes(&copier);
    if (into->overflowed || from->overflowed)
        return error_new("the sum of the inputs passes 64 bits; give them one at a time");
    return NULL;
}
