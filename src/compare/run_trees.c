#include "compare/run_trees.h"

#include <math.h>

#include "base/divisor.h"
#include "compare/statistics.h"

/* For telling counts of samples from sums of periods, which folded text does not label. */
#define MOST_LIKELY_SAMPLES 1e8
#define LEAST_LIKELY_PERIOD 1e3
#define USUAL_PERIOD 1e6
#define MOST_LIKELY_PERIOD 2e7
#define LIGHTEST_STACKS 0.1
enum { MANY_STACKS = 20 };

struct view_options comparable_view(const struct view_options *view)
{
    struct view_options comparable = *view;
    comparable.thread_root = ROOT_NONE;
    comparable.split = SPLIT_NONE;
    comparable.mean = comparable.reverse = false;
    return comparable;
}

static double guess_sample_weight(const struct call_tree *tree)
{
    AUTO_ARRAY(double) weights = {0};
    uint64_t divisor = 0;
    array_for_each (call, &tree->calls) {
        if (call->self)
            array_push(&weights, (double)call->self);
        divisor = greatest_common_divisor(divisor, call->self);
    }
    double one = pow(10, tree->decimals);
    double period = (double)divisor / one;
    bool is_large = (double)tree->calls.items[0].total / one >= MOST_LIKELY_SAMPLES;
    bool has_many = weights.count >= MANY_STACKS;
    if (period >= LEAST_LIKELY_PERIOD && period <= MOST_LIKELY_PERIOD && (is_large || has_many))
        return (double)divisor;
    if (!is_large || !weights.count)
        return one;
    /* Among many stacks, the lightest were seen once. */
    double lightest = quantile(weights.items, weights.count, LIGHTEST_STACKS);
    return has_many ? lightest : fmin(lightest, USUAL_PERIOD * one);
}

static double sample_weight(const struct call_tree *tree)
{
    const struct profile *profile = tree->profile;
    if (tree->weight == WEIGH_BY_COUNT || tree->metric >= profile->metrics.count)
        return 1;
    const struct metric *metric = &profile->metrics.items[tree->metric];
    double period = metric->count_is_known && metric->count
                        ? (double)metric->total / (double)metric->count
                        : (double)metric->period;
    /* Periods of 1 are what a reader gives to bare counts. */
    if (period <= pow(10, tree->decimals))
        return guess_sample_weight(tree);
    return tree->weight == WEIGH_BY_WALL_MICROSECONDS ? period / tree->nanoseconds_per_unit
                                                      : period;
}

/* Runs without samples agree with every unit. */
static struct error *choose_unit(struct run_trees *trees)
{
    bool all_tell_time = true;
    const char *event_unit = NULL; /* of the runs that are not plain samples */
    bool units_differ = false;
    array_for_each (run, &trees->runs) {
        const struct call_tree *tree = &run->tree;
        if (!tree->calls.items[0].total)
            continue;
        all_tell_time &= tree->nanoseconds_per_unit > 0;
        units_differ |= trees->unit && strcmp(trees->unit, tree->unit) != 0;
        trees->unit = tree->unit;
        if (!strcmp(tree->unit, "samples"))
            continue;
        const char *unit = tree->nanoseconds_per_unit ? "time" : tree->unit;
        if (event_unit && strcmp(event_unit, unit) != 0)
            return error_new("one profile measures %s and another %s, so they cannot be compared; "
                             "record both alike, or choose with --sample-index",
                             event_unit, unit);
        event_unit = unit;
    }
    array_for_each (run, &trees->runs)
        run->factor = all_tell_time && trees->unit ? run->tree.nanoseconds_per_unit ?: 1
                      : units_differ               ? 1 / run->sample_weight
                                                   : pow(10, -(double)run->tree.decimals);
    trees->unit = !trees->unit    ? "samples"
                  : all_tell_time ? "nanoseconds"
                  : units_differ  ? "samples"
                                  : trees->unit;
    return NULL;
}

/* Both are time, but turning --off-cpu on would make every wait a regression. */
static struct error *check_waiting(const struct run_trees *trees)
{
    bool has_wall_time = false;
    bool has_cpu_time = false;
    array_for_each (run, &trees->runs) {
        const struct call_tree *tree = &run->tree;
        if (tree->weight == WEIGH_BY_WALL_MICROSECONDS)
            has_wall_time = true;
        else
            has_cpu_time |= tree->profile->facts[FACT_SAMPLER].known;
    }
    if (has_wall_time && has_cpu_time)
        return error_new("only one side was recorded with --off-cpu, so they cannot be compared; "
                         "record both alike, or choose --sample-index cpu-clock");
    return NULL;
}

struct error *run_trees_init(struct run_trees *trees, const struct runs sides[SIDES],
                             const struct view_options *view)
{
    for (enum side side = BASE; side < SIDES; side++) {
        for (size_t i = 0; i < sides[side].count; i++) {
            array_push(&trees->runs, {side, (double)runs_in_batch(sides[side], i)});
            struct run_tree *run = &trees->runs.items[trees->runs.count - 1];
            TRY(call_tree_init(&run->tree, &sides[side].items[i], view));
            if (run->tree.differential)
                return error_new("a profile with two counts a line is a comparison already; "
                                 "draw it with 'flame render'");
            run->sample_weight = sample_weight(&run->tree);
        }
    }
    TRY(check_waiting(trees));
    return choose_unit(trees);
}

void run_trees_deinit(struct run_trees *trees)
{
    array_for_each (run, &trees->runs)
        call_tree_deinit(&run->tree);
    free(trees->runs.items);
}
