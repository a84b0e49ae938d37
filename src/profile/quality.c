#include "profile/quality.h"

#include "base/units.h"
#include "profile/weighing.h"

static bool is_marker(const struct profile *profile, location_id id, const char *name)
{
    const struct location *location = &profile->locations.items[id];
    function_id function = profile->frames.items[location->frame].function;
    return profile->modules.items[location->module].kind == MODULE_MARKER &&
           !strcmp(profile_text(profile, profile->functions.items[function].name), name);
}

/* By stack: whether it holds the marker of a cut. */
static bool *find_cut_stacks(const struct profile *profile)
{
    AUTO_FREE bool *is_cut = xcalloc(profile->locations.count, sizeof *is_cut);
    for (location_id id = 0; id < profile->locations.count; id++)
        is_cut[id] = is_marker(profile, id, MARKER_TRUNCATED);
    bool *cut = xcalloc(profile->stacks.count, sizeof *cut);
    for (stack_id id = 1; id < profile->stacks.count; id++) {
        const struct stack *stack = &profile->stacks.items[id];
        cut[id] = cut[stack->caller] || is_cut[stack->location];
    }
    return cut;
}

static void count_sample(struct fact *fact, bool applies, const struct row *row)
{
    if (applies)
        *fact = (struct fact){true, fact->value + row->count};
}

/* The recorder's counts cover every event, also those that are not shown. */
static bool has_other_events(const struct profile *profile)
{
    array_for_each (metric, &profile->metrics)
        if (metric != &profile->metrics.items[profile->default_metric] && metric->count &&
            metric_is_event(profile, metric))
            return true;
    return false;
}

struct quality profile_quality(const struct profile *profile)
{
    const struct fact *facts = profile->facts;
    const struct metric *metric =
        profile->metrics.count ? &profile->metrics.items[profile->default_metric] : NULL;
    bool is_recording = facts[FACT_SAMPLER].known;
    struct quality quality = {.lost = facts[FACT_LOST], .joined = facts[FACT_JOINED]};
    if (metric && !metric->count_is_known)
        return quality;
    quality.samples = (struct fact){true, metric ? metric->count : 0};
    quality.filtered = facts[FACT_FILTERED];
    quality.truncated.known = quality.unsymbolized.known = quality.coarsened.known = is_recording;

    struct weighing shown;
    error_destroy(weighing_choose(profile, NULL, &shown));
    bool shows_wall_time = shown.weight == WEIGH_BY_WALL_MICROSECONDS;
    quality.waits.known = shows_wall_time;
    AUTO_FREE bool *cut = find_cut_stacks(profile);
    array_for_each (row, &profile->rows) {
        if (!weighing_includes(&shown, profile, row))
            continue;
        count_sample(&quality.waits, row->metric != shown.metric, row);
        quality.wall_time += shows_wall_time ? row->total : 0;
        quality.truncated_wall_time += shows_wall_time && cut[row->stack] ? row->total : 0;
        location_id leaf = profile->stacks.items[row->stack].location;
        quality.unsymbolized.known |= profile->locations.items[leaf].address != 0;
        count_sample(&quality.truncated, cut[row->stack], row);
        count_sample(&quality.unsymbolized, !profile->locations.items[leaf].frame, row);
        count_sample(&quality.coarsened, is_marker(profile, leaf, MARKER_OTHER), row);
    }
    /* Coarsening may have taken the marker away; the recorder's count remains. */
    if (facts[FACT_TRUNCATED].known && !has_other_events(profile))
        quality.truncated.value = MAX(quality.truncated.value, facts[FACT_TRUNCATED].value);
    quality.truncated.known |= facts[FACT_TRUNCATED].known;
    return quality;
}

void quality_describe(const struct profile *profile, struct buffer *out)
{
    struct quality quality = profile_quality(profile);
    const struct {
        struct fact count;
        const char *word;
    } parts[] = {
        {quality.waits, quality.waits.value == 1 ? "wait" : "waits"},
        {quality.lost, "lost"},
        {quality.truncated, "cut"},
        {quality.joined, "joined"},
        {quality.unsymbolized, "unnamed"},
        {quality.coarsened, "coarsened"},
        {profile->facts[FACT_THINNED], "thinned"},
        {quality.filtered, "filtered out"},
    };
    size_t start = out->size;
    if (quality.samples.known && (quality.samples.value || !quality.waits.value))
        buffer_printf(out, "%s sample%s", format_count(quality.samples.value).text,
                      quality.samples.value == 1 ? "" : "s");
    for (size_t i = 0; i < LENGTH_OF(parts); i++)
        if (parts[i].count.value)
            buffer_printf(out, "%s%s %s", out->size > start ? ", " : "",
                          format_count(parts[i].count.value).text, parts[i].word);
}
