#include "compare/differential.h"

#include <math.h>

#include "compare/names.h"
#include "compare/run_trees.h"

/* Wide enough to keep a 64-bit count exact. */
typedef long double weight_sum;

struct stack_weights {
    weight_sum sides[SIDES];
};

struct builder {
    struct profile *profile;
    ARRAY(struct stack_weights) weights; /* by stack */
};

static location_id location_of(struct profile *profile, string_id name)
{
    const struct frame frame = {.function = profile_function(profile, &(struct function){name})};
    return profile_location(profile, 0, 0, profile_frame(profile, &frame));
}

static void add_run(struct builder *builder, const struct run_tree *run,
                    enum name_matching matching, weight_sum divisor)
{
    const struct call_tree *tree = &run->tree;
    AUTO_FREE string_id *names = match_names(tree, matching, &builder->profile->strings);
    AUTO_FREE stack_id *stacks = xcalloc(tree->calls.count, sizeof *stacks);
    for (call_id id = 1; id < tree->calls.count; id++) {
        const struct call *call = &tree->calls.items[id];
        stacks[id] = profile_stack(builder->profile, stacks[call->parent],
                                   location_of(builder->profile, names[call->name]));
        while (builder->weights.count <= stacks[id])
            array_push(&builder->weights, {{0}});
        builder->weights.items[stacks[id]].sides[run->side] += call->self / divisor;
    }
}

static uint64_t whole_number(weight_sum weight)
{
    return weight < UINT64_MAX ? (uint64_t)weight : UINT64_MAX;
}

/* Rounds where each stack starts and ends in the picture, not its weight, so that every subtree is
 * right to within 1. Most stacks of a large program have one sample, which rounding each by itself
 * would leave unscaled, or turn to 0 in a mean of three runs. */
static void round_side(struct builder *builder, enum side side)
{
    struct stack_weights *weights = builder->weights.items;
    const struct stack *stacks = builder->profile->stacks.items;
    size_t count = builder->weights.count;
    AUTO_FREE struct {
        weight_sum total, next_callee;
    } *places = xcalloc(count + 1, sizeof *places);
    for (size_t id = count; id-- > 1;) {
        places[id].total += weights[id].sides[side];
        places[stacks[id].caller].total += places[id].total;
    }
    for (size_t id = 1; id < count; id++) {
        weight_sum start = places[stacks[id].caller].next_callee;
        places[stacks[id].caller].next_callee += places[id].total;
        places[id].next_callee = start + weights[id].sides[side];
        weights[id].sides[side] = roundl(places[id].next_callee) - roundl(start);
    }
}

/* Text is cut to whole counts before and after scaling, as difffolded.pl has it. One unit of
 * head is `base_units` of those that base was recorded in. */
static void scale(struct builder *builder, const struct runs sides[SIDES],
                  const struct differential_options *options, weight_sum base_units)
{
    const struct comparison *comparison = options->comparison;
    weight_sum totals[SIDES] = {0};
    array_for_each (weights, &builder->weights) {
        for (enum side side = BASE; side < SIDES; side++) {
            weights->sides[side] /= runs_in_all(sides[side]);
            if (!comparison)
                weights->sides[side] = floorl(weights->sides[side]);
            totals[side] += weights->sides[side];
        }
    }
    /* The factor stays a fraction, so that whole counts which scale to whole ones stay exact. */
    bool normalizes = totals[BASE] && (options->normalize || (comparison && comparison->timed));
    weight_sum times = normalizes ? totals[HEAD] : comparison ? comparison->machine_factor : 1;
    weight_sum over = normalizes ? totals[BASE] : 1;
    if (options->base_scale)
        *options->base_scale = (double)(times / over / base_units);
    array_for_each (weights, &builder->weights)
        weights->sides[BASE] = options->base_scale ? weights->sides[BASE] * base_units
                                                   : weights->sides[BASE] * times / over;
    for (enum side side = BASE; comparison && side < SIDES; side++)
        round_side(builder, side);
}

static void add_rows(const struct builder *builder)
{
    for (stack_id stack = 1; stack < builder->weights.count; stack++) {
        for (enum side side = BASE; side < SIDES; side++) {
            uint64_t total = whole_number(builder->weights.items[stack].sides[side]);
            if (total)
                profile_add(builder->profile,
                            &(struct row){.metric = side, .stack = stack, .total = total});
        }
    }
}

static void describe(struct profile *profile, const struct call_tree *head, uint32_t decimals)
{
    string_id unit = profile_string(profile, head->unit);
    profile_metric(profile, &(struct metric){profile_string(profile, "before"), unit, METRIC_BEFORE,
                                             decimals});
    profile->default_metric =
        profile_metric(profile, &(struct metric){unit, unit, METRIC_PLAIN, decimals});
    const char *name = profile_text_fact(head->profile, FACT_NAME);
    if (name)
        profile_set_text_fact(profile, FACT_NAME, name);
}

struct error *differential_profile(struct runs base, struct runs head,
                                   const struct view_options *view,
                                   const struct differential_options *options,
                                   struct profile *profile)
{
    struct runs sides[SIDES] = {base, head};
    const struct view_options shown = options->comparison ? comparable_view(view) : *view;
    AUTO_RUN_TREES trees = {0};
    TRY(run_trees_init(&trees, sides, &shown));
    const struct run_tree *last = &trees.runs.items[trees.runs.count - 1];
    describe(profile, &last->tree, options->comparison ? last->tree.decimals : 0);

    enum name_matching matching = options->comparison  ? MATCH_ACROSS_BUILDS
                                  : options->strip_hex ? MATCH_WITHOUT_ADDRESSES
                                                       : MATCH_EXACTLY;
    struct builder builder = {profile};
    array_for_each (run, &trees.runs)
        add_run(&builder, run, matching,
                options->comparison ? last->factor / run->factor : powl(10, run->tree.decimals));
    const struct run_tree *first = trees.runs.items;
    bool counts_alike =
        !strcmp(first->tree.unit, last->tree.unit) && first->tree.decimals == last->tree.decimals;
    scale(&builder, sides, options, counts_alike ? last->factor / first->factor : 1);
    add_rows(&builder);
    free(builder.weights.items);
    return profile->overflowed ? error_new("the counts add up to more than 64 bits") : NULL;
}
