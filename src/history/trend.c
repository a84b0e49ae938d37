#include "history/trend.h"

#include "compare/describe.h"
#include "compare/estimate.h"
#include "compare/statistics.h"
#include "history/shared_steps.h"

/* Standard errors by which a function's share must move, which allows for trying all of them. */
#define SHARE_ERRORS 3.5
/* A function this heavy has hardly any share left to gain. */
#define DOMINANT_SHARE 0.9

/* Series differ, so the others together count for no more than this many runs of a series' own. */
#define MOST_SHARED_RUNS 300.0

enum { COMMITS_FOR_CAUSE = 15, COMMITS_FOR_CORRELATION = 200 };

static void collect_points(struct trend *trend)
{
    const struct history *history = trend->history;
    AUTO_FREE point_list *points = xcalloc(history->series.count + 1, sizeof *points);
    AUTO_FREE uint32_t *numbers = xcalloc(history->texts.count, sizeof *numbers);
    for (uint32_t i = 0; i < history->commits.count; i++) {
        const struct history_commit *commit = &history->commits.items[i];
        if (!numbers[commit->machine]) {
            array_push(&trend->machines, commit->machine);
            numbers[commit->machine] = (uint32_t)trend->machines.count;
        }
        /* A ratio against some other commit would count a change twice, or miss one. */
        bool follows_parent = !i || commit->parent == commit[-1].id;
        array_for_each (value, &commit->values)
            array_push(&points[value->series],
                       {i, numbers[commit->machine] - 1, history_logarithm(value),
                        value->ratio * LOG_STEP, follows_parent ? value->margin * LOG_STEP : 0});
    }
    for (enum series_kind kind = 0; kind < SERIES_KIND_COUNT; kind++)
        for (size_t i = 0; i < history->series.count; i++)
            if (history->series.items[i].kind == kind && points[i].count)
                array_push(&trend->series, {&history->series.items[i], points[i]});
}

/* What the commit's functions are parts of; null if it has no profile. */
static const struct history_value *whole_of(const struct history *history, size_t commit)
{
    const struct history_value *whole = NULL;
    array_for_each (value, &history->commits.items[commit].values) {
        const struct history_series *series = &history->series.items[value->series];
        if (series->kind != SERIES_MEASURE)
            break;
        if (!strcmp(series->name, TOTAL_MEASURE) ||
            (!whole && !strcmp(series->name, measure_key(MEASURE_CPU))))
            whole = value;
    }
    return whole;
}

struct range {
    size_t from, to; /* commits */
};

struct shares {
    double sum, squares;
};

/* Adds up each function's shares, by series. One that a commit does not list has none there.
 * Returns how many commits have a profile. */
static double add_shares(const struct history *history, struct range range, struct shares *shares)
{
    double count = 0;
    for (size_t i = range.from; i < range.to; i++) {
        const struct history_value *whole = whole_of(history, i);
        count += whole != NULL;
        array_for_each (value, &history->commits.items[i].values) {
            if (whole && history->series.items[value->series].kind == SERIES_FUNCTION) {
                double share = exp((value->level - whole->level) * LOG_STEP);
                shares[value->series].sum += share;
                shares[value->series].squares += square(share);
            }
        }
    }
    return count;
}

static bool follows_profile(const struct history *history, const struct history_series *series,
                            size_t commit)
{
    const struct history_value *whole = whole_of(history, commit);
    return whole && series->kind != SERIES_FUNCTION &&
           !strcmp(series->unit, history->series.items[whole->series].unit) &&
           strcmp(series->name, measure_key(MEASURE_PEAK_MEMORY)) != 0;
}

/* Whether the series starts, ends, steps or drifts in these commits. */
static bool changes_in(const struct series_trend *series, struct range range)
{
    uint32_t first = series->points.items[0].commit;
    uint32_t last = series->points.items[series->points.count - 1].commit;
    if (last < range.from || first >= range.to)
        return false;
    array_for_each (step, &series->fit.steps)
        if (step->latest > range.from && step->earliest < range.to)
            return true;
    return first > range.from || last + 1 < range.to || trend_drifts(series);
}

enum company { IS_ALONE, OTHERS_ARE_STEADY, OTHERS_CHANGE };

/* The benchmarks of a commit share one profile, and the record does not say which function is
 * whose. So a change of the profile belongs to a benchmark only if no other one changed too. */
static enum company company_of(const struct trend *trend, const struct series_trend *of,
                               struct range range)
{
    enum company company = IS_ALONE;
    array_for_each (other, &trend->series) {
        if (other == of || other->series->kind != SERIES_BENCHMARK ||
            strcmp(other->series->unit, of->series->unit) != 0)
            continue;
        if (changes_in(other, range))
            return OTHERS_CHANGE;
        company = OTHERS_ARE_STEADY;
    }
    return company;
}

/* Shares do not depend on the runner's speed. If everything changed alike, nothing is named. */
static struct trend_cause find_cause(const struct trend *trend, const struct series_trend *of,
                                     struct range before, struct range after, double size)
{
    const struct history *history = trend->history;
    struct trend_cause cause = {0};
    if (isinf(size) || !follows_profile(history, of->series, after.from))
        return cause;
    bool is_benchmark = of->series->kind == SERIES_BENCHMARK;
    enum company company =
        is_benchmark ? company_of(trend, of, (struct range){before.from, after.to}) : IS_ALONE;
    if (company == OTHERS_CHANGE)
        return cause;
    AUTO_FREE struct shares *old = xcalloc(history->series.count, sizeof *old);
    AUTO_FREE struct shares *new = xcalloc(history->series.count, sizeof *new);
    double old_count = add_shares(history, before, old);
    double new_count = add_shares(history, after, new);
    double most = 0;
    for (size_t i = 0; old_count && old_count + new_count > 2 && i < history->series.count; i++) {
        double was = old[i].sum / old_count;
        double is = new[i].sum / new_count;
        double squares = old[i].squares - was * old[i].sum + new[i].squares - new[i].sum *is;
        double error =
            sqrt(fmax(squares, 0) / (old_count + new_count - 2) * (1 / old_count + 1 / new_count));
        double moved = copysign(1, size) * (is - was);
        /* In the run's own time, the share must explain a good part of the change. */
        double explained = copysign(1, size) * (is * exp(size) - was) / fabs(expm1(size));
        bool is_named = (moved > fmax(SHARE_ERRORS * error, LEAST_CHANGE / 4) &&
                         (is_benchmark || explained > 1.0 / 3)) ||
                        (company == IS_ALONE && fmin(was, is) > DOMINANT_SHARE);
        if (is_named && fabs(moved) >= most) {
            most = fabs(moved);
            cause = (struct trend_cause){history->series.items[i].name, was, is};
        }
    }
    return cause;
}

/* A function's change is told only if it is 1% of the run. */
static bool matters(const struct history *history, const struct series_trend *of, size_t commit,
                    double size)
{
    const struct history_value *whole = whole_of(history, commit);
    if (of->series->kind != SERIES_FUNCTION || !whole)
        return true;
    array_for_each (value, &history->commits.items[commit].values)
        if (&history->series.items[value->series] == of->series)
            return history_amount(value) * fabs(expm1(-size)) >=
                   LEAST_CHANGE * history_amount(whole);
    return false;
}

static void add_steps(struct trend *trend, const struct series_trend *of)
{
    const struct history *history = trend->history;
    const struct change_point *steps = of->fit.steps.items;
    for (size_t i = 0; i < of->fit.steps.count; i++) {
        size_t at = steps[i].commit;
        size_t start = i ? steps[i - 1].commit : 0;
        size_t end = i + 1 < of->fit.steps.count ? steps[i + 1].commit : history->commits.count;
        const struct range before = {at - MIN(at - start, COMMITS_FOR_CAUSE), at};
        const struct range after = {at, MIN(end, at + COMMITS_FOR_CAUSE)};
        if (matters(history, of, at, steps[i].shift.size))
            array_push(&trend->steps,
                       {of, steps[i], find_cause(trend, of, before, after, steps[i].shift.size)});
    }
}

static void explain_drift(const struct trend *trend, struct series_trend *of)
{
    const struct drift *drift = &of->fit.drift;
    if (!trend_drifts(of))
        return;
    size_t part = MIN((drift->last - drift->first) / 4 + 1, COMMITS_FOR_CAUSE);
    of->drift_cause =
        find_cause(trend, of, (struct range){drift->first, drift->first + part},
                   (struct range){drift->last + 1 - part, drift->last + 1}, drift->shift.size);
}

static int by_commit(const void *left, const void *right)
{
    const struct trend_step *a = left;
    const struct trend_step *b = right;
    return COMPARE(a->point.commit, b->point.commit) ?: COMPARE(a->of, b->of);
}

/* A slow spell of the runners shows in every series. One series alone may show too little of it by
 * chance, and it is in just that series that a spell looks like a step. */
static struct correlation shared_correlation(const struct trend *trend,
                                             const struct fit_options *options)
{
    if (trend->series.count < 2)
        return (struct correlation){0};
    AUTO_ARRAY(double) values = {0};
    double runs = 0;
    array_for_each (series, &trend->series) {
        size_t count = MIN(series->points.count, COMMITS_FOR_CORRELATION);
        const point_list latest = {series->points.items + series->points.count - count, count};
        const struct series_fit fit = fit_series(&latest, options);
        free(fit.steps.items);
        if (fit.correlation.runs)
            array_push(&values, fit.correlation.value);
        runs += fit.correlation.runs;
    }
    if (!values.count)
        return (struct correlation){0};
    return (struct correlation){quantile(values.items, values.count, 0.5),
                                fmin(runs - runs / (double)values.count, MOST_SHARED_RUNS)};
}

struct trend trend_of(const struct history *history)
{
    struct trend trend = {history};
    collect_points(&trend);
    size_t commits = history->commits.count;
    struct fit_options options = {trend.series.count,
                                  (uint32_t)(commits - MIN(commits, RECENT_COMMITS + 1))};
    options.shared = shared_correlation(&trend, &options);
    array_for_each (series, &trend.series) {
        series->fit = fit_series(&series->points, &options);
        if (!matters(history, series, series->fit.drift.last, series->fit.drift.shift.size))
            series->fit.drift.shift = (struct log_change){0};
    }
    move_steps_to_shared_commits(&trend);
    array_for_each (series, &trend.series) {
        add_steps(&trend, series);
        explain_drift(&trend, series);
    }
    array_sort(&trend.steps, by_commit);
    return trend;
}

void trend_deinit(struct trend *trend)
{
    array_for_each (series, &trend->series) {
        free(series->points.items);
        free(series->fit.steps.items);
    }
    free(trend->series.items);
    free(trend->steps.items);
    free(trend->machines.items);
}

bool trend_drifts(const struct series_trend *series)
{
    const struct log_change shift = series->fit.drift.shift;
    return shift.margin && fabs(shift.size) > fmax(shift.margin, log1p(LEAST_CHANGE));
}

const struct series_trend *trend_largest_drift(const struct trend *trend)
{
    const struct series_trend *largest = NULL;
    array_for_each (series, &trend->series) {
        const struct log_change shift = series->fit.drift.shift;
        if (shift.margin && (!largest || (COMPARE(trend_drifts(series), trend_drifts(largest))
                                              ?: COMPARE(fabs(shift.size),
                                                         fabs(largest->fit.drift.shift.size))) > 0))
            largest = series;
    }
    return largest;
}
