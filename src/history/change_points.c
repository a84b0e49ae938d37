#include "history/change_points.h"

#include <math.h>

#include "compare/estimate.h"
#include "compare/statistics.h"
#include "history/outliers.h"

/* The chance of a false step, or of a false drift, in all series of a history together. */
#define FALSE_ALARMS 0.005
#define MOST_CORRELATION 0.8
/* Variances by which a step must fit better than a slope, since its place is chosen too. */
#define PRICE_OF_PLACE 4.0
/* What three runs on each side, on one model, tell of a step, less a little. */
#define LEAST_INFORMATION 1.4
/* By how much the share of runs that measure 0 must change for a step from or to 0. */
#define LEAST_CHANGE_OF_ZEROS 0.75
#define OUTSIDE_OF_RANGE 0.05
#define PRICE_OF_COMMIT 0.15 /* see likelihood_near() */
#define NEGLIGIBLE_LOSS 30.0 /* of the logarithm of a likelihood */

enum { NEAR = 2 }; /* commits */
enum { FEW_FREEDOM = 8, MOST_FREEDOM = 200 };
enum { SHORTEST_DRIFT = 30, DRIFT_PART = 3, MOST_DRIFT_PARTS = 6, MOST_PASSES = 20 };

struct machine_sums {
    double count, commits, values;
    double before; /* how many of its runs a scan has passed; 0 between scans */
};

/* A step starts at this point. */
struct boundary {
    size_t at;
    struct change_point step;
};

struct search {
    point_list points; /* without the outliers */
    struct machine_sums *machines;
    double *gains; /* by point; see scan() */
    ARRAY(struct boundary) boundaries;
    double variance, critical; /* of a run, and in standard errors */
    size_t freedom;
    struct correlation shared, own;
};

/* Sums of squares and products about each model's means. */
struct sums {
    double xx, xy, yy;
    size_t freedom;
};

/* Leaves each model's means over the points in `machines`. */
static struct sums centre(struct search *search, size_t from, size_t to)
{
    const struct point *points = search->points.items;
    struct sums sums = {.freedom = to - from};
    for (size_t i = from; i < to; i++)
        search->machines[points[i].machine] = (struct machine_sums){0};
    for (size_t i = from; i < to; i++) {
        struct machine_sums *machine = &search->machines[points[i].machine];
        machine->count++;
        machine->commits += points[i].commit;
        machine->values += points[i].value;
    }
    for (size_t i = from; i < to; i++) {
        struct machine_sums *machine = &search->machines[points[i].machine];
        if (!machine->before) {
            machine->before = true;
            machine->commits /= machine->count;
            machine->values /= machine->count;
            sums.freedom--;
        }
        double x = points[i].commit - machine->commits;
        double y = points[i].value - machine->values;
        sums.xx += x * x;
        sums.xy += x * y;
        sums.yy += y * y;
    }
    for (size_t i = from; i < to; i++)
        search->machines[points[i].machine].before = 0;
    return sums;
}

struct split {
    size_t at;
    double gain;        /* what the step takes from the sum of squares */
    double size;        /* by least squares */
    double information; /* the variance of a run over that of `size` */
};

/* Fits a step before each point, alone or beside a slope, and returns the best. It leaves their
 * gains in `gains`, with -1 where no step can be judged. If `only` is not 0, it returns the step
 * before that point instead of the best. */
static struct split scan(struct search *search, size_t from, size_t to, struct sums sums,
                         bool with_slope, size_t only)
{
    const struct point *points = search->points.items;
    double per_xx = with_slope && sums.xx ? 1 / sums.xx : 0;
    struct split best = {0};
    double x = 0;
    double y = 0;
    double between = 0;
    for (size_t at = from + 1; at < to; at++) {
        const struct point *passed = &points[at - 1];
        struct machine_sums *machine = &search->machines[passed->machine];
        x += passed->commit - machine->commits;
        y += passed->value - machine->values;
        between += 1 - (2 * machine->before++ + 1) / machine->count;
        double information = between - x * x * per_xx;
        double excess = x * sums.xy * per_xx - y;
        bool is_judged = between >= LEAST_INFORMATION && information > LEAST_NOISE &&
                         at >= from + SHORTEST_LEVEL && at + SHORTEST_LEVEL <= to;
        double gain = search->gains[at] = is_judged ? square(excess) / information : -1;
        if (only ? at == only && is_judged : gain > best.gain)
            best = (struct split){at, gain, excess / information, information};
    }
    for (size_t i = from; i < to; i++)
        search->machines[points[i].machine].before = 0;
    return best;
}

/* Chooses between no step, a step alone and a step beside a slope. `at` is 0 for none. */
static struct split best_step(struct search *search, size_t from, size_t to, bool *with_slope)
{
    const struct sums sums = centre(search, from, to);
    double needed = square(search->critical) * search->variance;
    if (sums.yy < needed)
        return (struct split){0};
    double of_slope = sums.xx ? square(sums.xy) / sums.xx : 0;
    struct split step = scan(search, from, to, sums, false, 0);
    if (step.gain < needed)
        return (struct split){0};
    const struct split sloped = scan(search, from, to, sums, true, 0);
    *with_slope = of_slope + sloped.gain > step.gain + needed;
    if (*with_slope)
        step = sloped.gain > needed ? sloped : (struct split){0};
    else if (step.gain < of_slope + PRICE_OF_PLACE * search->variance)
        step.at = 0;
    return fabs(step.size) < log1p(LEAST_CHANGE) ? (struct split){0} : step;
}

/* Level 0 is before the first boundary. */
static size_t level_start(const struct search *search, size_t level)
{
    return !level                             ? 0
           : level > search->boundaries.count ? search->points.count
                                              : search->boundaries.items[level - 1].at;
}

static int by_place(const void *left, const void *right)
{
    return COMPARE(((const struct boundary *)left)->at, ((const struct boundary *)right)->at);
}

/* Windows overlap by half. Narrow ones go first, so that a window seldom holds two steps. */
static void propose_steps(struct search *search)
{
    for (size_t width = NARROWEST_SEARCH; width / 4 < search->points.count; width *= 4) {
        AUTO_ARRAY(size_t) found = {0};
        for (size_t level = 0; level <= search->boundaries.count; level++) {
            size_t end = level_start(search, level + 1);
            for (size_t start = level_start(search, level), from = start; from < end;) {
                bool with_slope;
                size_t to = MIN(from + width, end);
                size_t at = best_step(search, from, to, &with_slope).at;
                if (at) {
                    /* Near the window's edge it could not be put where it belongs. */
                    size_t first = MAX(start, at - MIN(at, width / 2));
                    at = best_step(search, first, MIN(at + width / 2, end), &with_slope).at ?: at;
                    array_push(&found, start = at);
                }
                from = at ?: to == end ? end : from + width / 2;
            }
        }
        array_for_each (at, &found)
            array_push(&search->boundaries, {*at});
        array_sort(&search->boundaries, by_place);
    }
}

static size_t level_start_from(const struct search *search, size_t level, uint32_t first_commit)
{
    size_t from = level_start(search, level);
    size_t to = level_start(search, level + 1);
    while (from < to && search->points.items[from].commit < first_commit)
        from++;
    return from;
}

/* Of all levels, from a commit on. */
static struct sums pooled_sums(struct search *search, uint32_t first_commit)
{
    struct sums all = {0};
    for (size_t level = 0; level <= search->boundaries.count; level++) {
        size_t from = level_start_from(search, level, first_commit);
        size_t to = level_start(search, level + 1);
        const struct sums sums = centre(search, from, to);
        all = (struct sums){all.xx + sums.xx, all.xy + sums.xy, all.yy + sums.yy,
                            all.freedom + sums.freedom};
    }
    return all;
}

/* A slow spell of the runners lasts for several commits, which then say less than so many separate
 * ones. The variance is raised for that as for an autoregression of first order, and has fewer
 * degrees of freedom as far as the correlation rests on this series alone. */
static void allow_for_correlation(struct search *search, double of_residuals)
{
    double runs = (double)search->freedom;
    /* Each fitted level takes some of it out of the residuals (Kendall's bias). */
    double bias = (double)(search->boundaries.count + 1) * fmax(1 + 3 * of_residuals, 0) / runs;
    search->own = (struct correlation){of_residuals + bias, runs};
    double own_part = runs / (runs + search->shared.runs);
    double correlation = own_part * search->own.value + (1 - own_part) * search->shared.value;
    correlation = fmin(fmax(correlation, 0), MOST_CORRELATION);
    double factor = (1 + correlation) / (1 - correlation);
    search->variance *= factor;
    search->freedom =
        MAX((size_t)(runs / (1 + own_part * (factor - 1))), MIN(search->freedom, FEW_FREEDOM));
}

/* Sets the variance about the levels and their common slope. Returns a single run's deviation. */
static double estimate_variance(struct search *search, struct sums all, uint32_t first_commit)
{
    double slope = all.xx ? all.xy / all.xx : 0;
    double products = 0;
    for (size_t level = 0; level <= search->boundaries.count; level++) {
        size_t to = level_start(search, level + 1);
        size_t from = level_start_from(search, level, first_commit);
        centre(search, from, to);
        double previous = 0;
        for (size_t i = from; i < to; i++) {
            const struct point *point = &search->points.items[i];
            const struct machine_sums *machine = &search->machines[point->machine];
            double residual =
                point->value - machine->values - slope * (point->commit - machine->commits);
            products += residual * previous;
            previous = residual;
        }
    }
    double squares = all.yy - slope * all.xy;
    search->freedom = MAX(all.freedom, 2) - 1;
    double variance = squares / (double)search->freedom;
    bool is_noisy = variance > square(LEAST_NOISE);
    search->variance = variance = fmax(variance, square(LEAST_NOISE));
    search->own = (struct correlation){0};
    if (is_noisy)
        allow_for_correlation(search, products / squares);
    return sqrt(variance);
}

static double critical_value(const struct search *search, double probability)
{
    return student_critical_value(probability, MIN(search->freedom, MOST_FREEDOM));
}

/* A reader looks at the commit that is named, and then at its neighbours. This is the likelihood
 * that they find the step so, with less credit the further they have to look. */
static double likelihood_near(const struct search *search, size_t at, size_t earliest,
                              size_t latest)
{
    const struct point *points = search->points.items;
    double sum = 0;
    for (size_t i = MAX(at, earliest + NEAR) - NEAR; i <= MIN(at + NEAR, latest); i++) {
        double distance = fabs((double)points[i].commit - points[at].commit);
        sum += distance <= NEAR ? search->gains[i] * (1 - PRICE_OF_COMMIT * distance) : 0;
    }
    return sum;
}

/* Each place is as likely as its fit. */
static struct boundary locate(struct search *search, size_t from, size_t to, bool with_slope)
{
    const struct point *points = search->points.items;
    const struct sums sums = centre(search, from, to);
    double best = scan(search, from, to, sums, with_slope, 0).gain;
    double *likelihoods = search->gains;
    double total = 0;
    for (size_t at = from + 1; at < to; at++) {
        double loss = (best - search->gains[at]) / (2 * search->variance);
        total += likelihoods[at] = search->gains[at] < 0 || loss > NEGLIGIBLE_LOSS ? 0 : exp(-loss);
    }
    size_t earliest = from + 1;
    size_t latest = to - 1;
    for (double tail = 0; (tail += likelihoods[earliest]) < OUTSIDE_OF_RANGE / 2 * total;)
        earliest++;
    for (double tail = 0; (tail += likelihoods[latest]) < OUTSIDE_OF_RANGE / 2 * total;)
        latest--;
    size_t place = earliest;
    for (size_t at = earliest + 1; at <= latest; at++)
        if (likelihoods[at] && likelihood_near(search, at, earliest, latest) >
                                   likelihood_near(search, place, earliest, latest))
            place = at;
    const struct split step = scan(search, from, to, sums, with_slope, place);
    return (struct boundary){
        place,
        {.commit = points[place].commit,
         .earliest = points[earliest - 1].commit + 1,
         .latest = points[latest].commit,
         .shift = {step.size, sqrt(search->variance / step.information)}},
    };
}

/* Judges each step anew between its neighbours. Returns whether all of them stand. */
static bool confirm_steps(struct search *search)
{
    size_t count = search->boundaries.count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct boundary boundary = search->boundaries.items[i];
        size_t from = kept ? search->boundaries.items[kept - 1].at : 0;
        size_t to = level_start(search, i + 2);
        bool with_slope = false;
        if (boundary.step.is_paired)
            search->boundaries.items[kept++] = boundary;
        else if (best_step(search, from, to, &with_slope).at)
            search->boundaries.items[kept++] = locate(search, from, to, with_slope);
    }
    search->boundaries.count = kept;
    return kept == count;
}

/* What a commit's own pairs have proven needs no neighbours. */
static void add_paired_steps(struct search *search, const point_list *points)
{
    size_t at = 0;
    array_for_each (point, points) {
        while (at < search->points.count && search->points.items[at].commit < point->commit)
            at++;
        if (point->margin && fabs(point->ratio) >= log1p(LEAST_CHANGE_OF_RUN) &&
            fabs(point->ratio) - point->margin >= log1p(LEAST_CHANGE))
            array_push(&search->boundaries, {at,
                                             {point->commit,
                                              point->commit,
                                              point->commit,
                                              {point->ratio, point->margin},
                                              true}});
    }
}

/* Whether the pairs of all commits that could have made the step rule it out together. Then the
 * runners changed, in a way that their model does not show. */
static bool pairs_refute(const point_list *points, const struct change_point *step)
{
    struct log_change sum = {0};
    size_t paired = 0;
    array_for_each (point, points) {
        if (point->margin && point->commit >= step->earliest && point->commit <= step->latest) {
            sum = (struct log_change){sum.size + point->ratio, hypot(sum.margin, point->margin)};
            paired++;
        }
    }
    return paired == step->latest - step->earliest + 1 && fabs(sum.size) < sum.margin &&
           fabs(step->shift.size - sum.size) > hypot(sum.margin, step->shift.margin);
}

/* By the variance of those commits alone: a bend before them would pass for noise. */
static struct drift drift_from(struct search *search, uint32_t first, double chance)
{
    uint32_t last = search->points.items[search->points.count - 1].commit;
    first = MAX(first, search->points.items[0].commit);
    const struct sums sums = pooled_sums(search, first);
    if (sums.freedom < SHORTEST_LEVEL)
        return (struct drift){first, last};
    estimate_variance(search, sums, first);
    double critical = critical_value(search, chance);
    double span = last - first;
    return (struct drift){
        first,
        last,
        {span * sums.xy / sums.xx, span * critical * sqrt(search->variance / sums.xx)}};
}

/* Over the whole series, unless only a recent part of it drifts, or that part far more clearly. */
static struct drift find_drift(struct search *search, size_t series)
{
    size_t count = search->points.count;
    double chance = FALSE_ALARMS / (double)series / MOST_DRIFT_PARTS;
    struct drift best = drift_from(search, 0, chance);
    for (size_t part = count / DRIFT_PART; part >= SHORTEST_DRIFT; part /= DRIFT_PART) {
        const struct drift drift =
            drift_from(search, search->points.items[count - part].commit, chance);
        double clarity = drift.shift.margin ? fabs(drift.shift.size) / drift.shift.margin : 0;
        if (clarity > 1 && clarity * best.shift.margin > fabs(best.shift.size))
            best = drift;
    }
    return best;
}

/* The slope and the steps added up, or the commits' own ratios where those are surer. */
static struct drift find_recent(struct search *search, const point_list *points,
                                const struct series_fit *fit, const struct fit_options *options)
{
    struct drift recent =
        drift_from(search, options->recent_from, 2 * FALSE_ALARMS / (double)options->series);
    bool is_known = recent.shift.margin;
    array_for_each (step, &fit->steps)
        if (step->commit > recent.first)
            recent.shift = (struct log_change){recent.shift.size + step->shift.size,
                                               hypot(recent.shift.margin, step->shift.margin)};
    struct drift chain = {MAX(options->recent_from, points->items[0].commit),
                          points->items[points->count - 1].commit};
    size_t paired = 0;
    array_for_each (point, points) {
        if (point->margin && point->commit > chain.first) {
            chain.shift = (struct log_change){chain.shift.size + point->ratio,
                                              hypot(chain.shift.margin, point->margin)};
            paired++;
        }
    }
    bool is_whole = paired && chain.first + paired == chain.last;
    return is_whole && (!is_known || chain.shift.margin < recent.shift.margin) ? chain : recent;
}

static struct series_fit fit_finite(const point_list *points, const struct fit_options *options)
{
    size_t machines = 0;
    array_for_each (point, points)
        machines = MAX(machines, point->machine + 1);
    struct search search = {.machines = xcalloc(machines, sizeof *search.machines),
                            .gains = xcalloc(points->count, sizeof *search.gains),
                            .freedom = MOST_FREEDOM,
                            .shared = options->shared};
    search.variance = square(
        filter_outliers(points, machines, FALSE_ALARMS / (double)options->series, &search.points));
    add_paired_steps(&search, points);
    double chance = FALSE_ALARMS / (double)options->series / (double)points->count;
    search.critical = critical_value(&search, chance);
    propose_steps(&search);

    struct series_fit fit = {0};
    bool is_settled = false;
    for (unsigned pass = 0; pass < MOST_PASSES && !is_settled; pass++) {
        fit.noise = estimate_variance(&search, pooled_sums(&search, 0), 0);
        search.critical = critical_value(&search, chance);
        /* The first pass may move a step, and so changes what its neighbour is judged by. */
        is_settled = confirm_steps(&search) && (pass || !search.boundaries.count);
    }
    fit.correlation = search.own;
    double errors = critical_value(&search, OUTSIDE_OF_RANGE);
    array_for_each (boundary, &search.boundaries) {
        struct change_point step = boundary->step;
        step.shift.margin *= step.is_paired ? 1 : errors;
        if (step.is_paired || !pairs_refute(points, &step))
            array_push(&fit.steps, step);
    }
    if (search.points.count) {
        fit.drift = find_drift(&search, options->series);
        fit.recent = find_recent(&search, points, &fit, options);
    }
    free(search.points.items);
    free(search.machines);
    free(search.gains);
    free(search.boundaries.items);
    return fit;
}

static int by_commit(const void *left, const void *right)
{
    return COMPARE(((const struct change_point *)left)->commit,
                   ((const struct change_point *)right)->commit);
}

/* It replaces a step between the values on either side of the zeros. */
static void add_step_at_zero(struct series_fit *fit, struct change_point step)
{
    step.shift = (struct log_change){copysign(INFINITY, step.shift.size)};
    size_t kept = 0;
    array_for_each (other, &fit->steps)
        if (isinf(other->shift.size) || step.commit < other->earliest ||
            step.commit > other->latest)
            fit->steps.items[kept++] = *other;
    fit->steps.count = kept;
    array_push(&fit->steps, step);
}

/* Whether the values are 0 is searched as a series of its own, of zeros and ones. */
struct series_fit fit_series(const point_list *points, const struct fit_options *options)
{
    size_t zeros = 0;
    array_for_each (point, points)
        zeros += !isfinite(point->value);
    if (!zeros)
        return fit_finite(points, options);
    AUTO_FREE point_list finite = {0};
    AUTO_FREE point_list are_finite = {0};
    array_for_each (point, points) {
        array_push(&are_finite, {point->commit, .value = !!isfinite(point->value)});
        if (isfinite(point->value))
            array_push(&finite, *point);
    }
    if (!finite.count)
        return (struct series_fit){0};
    struct series_fit fit = fit_finite(&finite, options);
    const struct series_fit of_zeros = fit_finite(&are_finite, options);
    array_for_each (step, &of_zeros.steps)
        if (fabs(step->shift.size) > LEAST_CHANGE_OF_ZEROS)
            add_step_at_zero(&fit, *step);
    free(of_zeros.steps.items);
    array_sort(&fit.steps, by_commit);
    return fit;
}
