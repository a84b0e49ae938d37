#include "profile/weighing.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { WELL_FILLED_RATIO = 4 };

static bool names_event(const char *name, const char *event)
{
    size_t length = strlen(name);
    return !strncasecmp(event, name, length) && (event[length] == ':' || event[length] == '/');
}

static bool find_by_name(const struct profile *profile, const char *name, bool ignore_modifiers,
                         metric_id *found)
{
    for (*found = 0; *found < profile->metrics.count; ++*found) {
        const struct metric *metric = &profile->metrics.items[*found];
        const char *known = profile_text(profile, metric->name);
        if (!metric_traits(metric)->is_baseline &&
            (ignore_modifiers ? names_event(name, known) : !strcasecmp(name, known)))
            return true;
    }
    return false;
}

struct error *profile_find_metric(const struct profile *profile, const char *name, metric_id *found)
{
    if (find_by_name(profile, name, false, found) || find_by_name(profile, name, true, found))
        return NULL;
    uint64_t number;
    struct error *not_a_number = parse_count(name, &number);
    *found = (metric_id)number;
    if (!not_a_number && number < profile->metrics.count)
        return NULL;
    error_destroy(not_a_number);
    AUTO_BUFFER choices = {0};
    array_for_each (metric, &profile->metrics)
        buffer_printf(&choices, "%s%s (%td)", choices.size ? ", " : "",
                      profile_text(profile, metric->name), metric - profile->metrics.items);
    return error_usage("the profile has no sample type or event '%s'; it has %s", name,
                       choices.size ? buffer_text(&choices) : "none");
}

bool metric_is_event(const struct profile *profile, const struct metric *metric)
{
    metric_id samples;
    return metric_traits(metric)->is_event && metric->count_is_known &&
           !find_by_name(profile, "samples", false, &samples);
}

void profile_choose_default_event(struct profile *profile)
{
    uint64_t most = 0;
    array_for_each (metric, &profile->metrics)
        most = MAX(most, metric_traits(metric)->is_event ? metric->count : 0);
    for (metric_id id = (metric_id)profile->metrics.count; id-- > 0;) {
        const struct metric *metric = &profile->metrics.items[id];
        if (metric_traits(metric)->is_event && metric->count >= howmany(most, WELL_FILLED_RATIO))
            profile->default_metric = id;
    }
}

struct weight_scale metric_scale(const struct profile *profile, const struct metric *metric)
{
    static const struct {
        const char *name, *symbol;
        uint64_t nanoseconds, bytes;
    } units[] = {
        {"nanoseconds", "ns", 1},
        {"microseconds", "us", MICROSECOND},
        {"milliseconds", "ms", MILLISECOND},
        {"seconds", "s", SECOND},
        {"bytes", "b", .bytes = 1},
        {"byte", "b", .bytes = 1},
        {"kilobytes", "kb", .bytes = 1 << 10},
        {"megabytes", "mb", .bytes = 1 << 20},
        {"gigabytes", "gb", .bytes = 1 << 30},
    };
    const char *unit = profile_text(profile, metric->unit);
    double one = pow(10, metric->decimals);
    for (size_t i = 0; i < LENGTH_OF(units); i++)
        if (!strcasecmp(unit, units[i].name) || !strcasecmp(unit, units[i].symbol))
            return (struct weight_scale){(double)units[i].nanoseconds / one,
                                         (double)units[i].bytes / one};
    return (struct weight_scale){0};
}

double metric_nanoseconds_per_unit(const struct profile *profile, const struct metric *metric)
{
    return metric_scale(profile, metric).nanoseconds;
}

struct short_text weight_scale_format(struct weight_scale scale, double weight)
{
    static const char *const times[] = {"ns", "µs", "ms", "s"};
    static const char *const sizes[] = {"B", "KiB", "MiB", "GiB"};
    bool is_time = scale.nanoseconds > 0;
    double amount = weight * (is_time ? scale.nanoseconds : scale.bytes);
    double step = is_time ? 1000 : 1024;
    size_t unit = 0;
    for (; unit + 1 < LENGTH_OF(times) && amount >= step; unit++)
        amount /= step;
    int decimals = !unit || amount >= 100 ? 0 : amount >= 10 ? 1 : 2;
    double one = pow(10, decimals);
    struct short_text result = {"0"};
    if (amount > 0)
        snprintf(result.text, sizeof result.text, "%.*f %s", decimals, round(amount * one) / one,
                 (is_time ? times : sizes)[unit]);
    return result;
}

static bool is_one_of(const char *text, size_t length, const char *const *words)
{
    for (; *words; words++)
        if (strlen(*words) == length && !strncasecmp(text, *words, length))
            return true;
    return false;
}

/* Also with modifiers or a PMU: "cycles:u", "cpu_core/cycles/P". */
static bool event_measures_time(const char *event)
{
    static const char *const clocks[] = {"cpu-clock",  "task-clock", "cycles",     "cpu-cycles",
                                         "cpu_cycles", "ref-cycles", "bus-cycles", NULL};
    const char *slash = strchr(event, '/');
    return is_one_of(event, strcspn(event, ":/"), clocks) ||
           (slash && is_one_of(slash + 1, strcspn(slash + 1, ",/:"), clocks));
}

/* False where the metric does not say what was sampled. */
static bool find_stated_kind(const struct profile *profile, const struct metric *metric,
                             enum metric_kind *kind)
{
    static const char *const unnamed[] = {"samples", "sample", "events", "", NULL};
    const char *name = profile_text(profile, metric->name);
    const char *unit = profile_text(profile, metric->unit);
    if (metric_nanoseconds_per_unit(profile, metric) || event_measures_time(name) ||
        event_measures_time(unit))
        *kind = METRIC_KIND_TIME;
    else if (metric_scale(profile, metric).bytes > 0)
        *kind = METRIC_KIND_BYTES;
    else if (!metric_traits(metric)->is_baseline && !is_one_of(name, strlen(name), unnamed))
        *kind = METRIC_KIND_COUNT;
    else
        return false;
    return true;
}

static enum metric_kind choose_kind(const struct profile *profile, const struct weighing *weighing)
{
    enum metric_kind kind = METRIC_KIND_TIME;
    if (find_stated_kind(profile, &profile->metrics.items[weighing->metric], &kind) &&
        weighing->weight != WEIGH_BY_COUNT)
        return kind;
    /* In pprof, the sample type after "samples" says what they are samples of. */
    for (metric_id id = weighing->metric; id < profile->metrics.count; id++)
        if (find_stated_kind(profile, &profile->metrics.items[id], &kind))
            break;
    return kind == METRIC_KIND_TIME ? kind : METRIC_KIND_COUNT;
}

static void describe_unit(const struct profile *profile, struct weighing *weighing)
{
    const struct metric *metric = &profile->metrics.items[weighing->metric];
    double nanoseconds = metric_nanoseconds_per_unit(profile, metric);
    weighing->name = profile_text(profile, metric->name);
    if (weighing->weight == WEIGH_BY_WALL_MICROSECONDS) {
        weighing->name = "wall time";
        weighing->scale.nanoseconds = MICROSECOND;
        weighing->unit = "microseconds";
        weighing->nanoseconds_per_unit = MICROSECOND;
    } else if (weighing->weight == WEIGH_BY_COUNT) {
        double period =
            metric->count ? (double)metric->total / (double)metric->count : (double)metric->period;
        weighing->nanoseconds_per_unit = nanoseconds * period;
    } else {
        const char *unit = profile_text(profile, metric->unit);
        bool says_nothing = !*unit || !strcmp(unit, "count");
        weighing->unit = says_nothing ? profile_text(profile, metric->name) : unit;
        weighing->decimals = metric->decimals;
        weighing->scale = metric_scale(profile, metric);
        weighing->nanoseconds_per_unit = nanoseconds;
    }
}

struct error *weighing_choose(const struct profile *profile, const char *sample_index,
                              struct weighing *weighing)
{
    *weighing = (struct weighing){profile->default_metric, profile->default_weight, "samples"};
    if (!profile->metrics.count)
        return NULL;
    /* Waiting adds only to an event that is time. */
    if (weighing->weight == WEIGH_BY_WALL_MICROSECONDS &&
        !metric_nanoseconds_per_unit(profile, &profile->metrics.items[weighing->metric]))
        weighing->weight = WEIGH_BY_COUNT;
    if (sample_index && !strcasecmp(sample_index, "samples") &&
        profile->metrics.items[weighing->metric].count_is_known) {
        weighing->weight = WEIGH_BY_COUNT;
    } else if (sample_index) {
        weighing->weight = WEIGH_BY_TOTAL;
        TRY(error_context(profile_find_metric(profile, sample_index, &weighing->metric),
                          "--sample-index"));
    }
    describe_unit(profile, weighing);
    weighing->kind = choose_kind(profile, weighing);
    return NULL;
}

struct short_text format_weight(uint64_t weight, uint32_t decimals)
{
    int places = (int)MIN(decimals, MOST_DECIMALS);
    for (; places && weight % 10 == 0; places--)
        weight /= 10;
    struct short_text result;
    int length = snprintf(result.text, sizeof result.text, "%0*" PRIu64, places + 1, weight);
    if (places) {
        char *point = result.text + length - places;
        memmove(point + 1, point, (size_t)places + 1);
        *point = '.';
    }
    return result;
}
