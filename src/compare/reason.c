#include "compare/reason.h"

#include <math.h>

#include "base/units.h"
#include "compare/estimate.h"
#include "compare/plan.h"

enum { FEWEST_SAMPLES = 100, SAMPLES_FOR_A_VERDICT = 3000, RUNS_THAT_SHOW_SPREAD = 5 };

static const char *how_to_pair(const struct comparison *comparison, bool in_action)
{
    if (in_action)
        return "set the input 'build', which runs both versions on one runner";
    return comparison->follows_benchmarks
               ? "run both versions on one machine in turns, with 'flame compare --results' (in "
                 "the action, set the input 'build')"
               : "run both versions on one machine, together or in turns, with 'flame compare' (in "
                 "the action, set the input 'build')";
}

static const char *how_to_settle(struct comparison *comparison,
                                 const struct reason_context *context)
{
    if (!comparison->pairing)
        return how_to_pair(comparison, context->in_action);
    if (!context->evidence->timings)
        return comparison_keep_text(comparison, "repeat each side %zu times or more%s",
                                    MAX(2 * comparison->pairs, RUNS_THAT_SHOW_SPREAD),
                                    context->in_action ? " (the input 'repeat')" : "");
    /* A larger budget would go unused. */
    if (comparison->pairs >= plan_most_pairs(comparison))
        return comparison_keep_text(comparison,
                                    "ask for more pairs with %s, or make each run longer",
                                    context->in_action ? "the input 'repeat'" : "--repeat");
    return comparison_keep_text(comparison, "allow more pairs with %s%s",
                                context->in_action ? "the input 'budget'" : "--budget or --repeat",
                                comparison->follows_benchmarks ? ", or shorten the benchmarks"
                                                               : "");
}

static const char *after_pairs(struct comparison *comparison)
{
    return comparison_keep_text(comparison, "After %zu pair%s of runs", comparison->pairs,
                                comparison->pairs == 1 ? "" : "s");
}

static const char *open_range(struct comparison *comparison)
{
    const struct estimate *estimate = comparison_decisive(comparison);
    /* Adding 0 turns a negative zero into zero. */
    return comparison_keep_text(comparison, "anything from %+.0f%% to %+.0f%%",
                                floor(100 * estimate->low) + 0, ceil(100 * estimate->high) + 0);
}

static const char *reason_of_benchmarks(struct comparison *comparison,
                                        const struct reason_context *context)
{
    const struct benchmark_counts *counts = &comparison->benchmark_counts;
    if (!counts->inconclusive)
        return "The two sides have no benchmark in common. Give each benchmark the same name and "
               "unit in both, as with hyperfine's --command-name.";
    size_t shared = counts->inconclusive + counts->same;
    return comparison_keep_text(
        comparison, "%s, %zu of %zu benchmark%s may have changed: %.100s by %s. To settle it, %s.",
        comparison->pairing ? after_pairs(comparison)
                            : "Since the runs were not paired and the machine's speed is unknown",
        (size_t)counts->inconclusive, shared, shared == 1 ? "" : "s",
        comparison->benchmarks.items->name, open_range(comparison),
        how_to_settle(comparison, context));
}

static const char *reason_of_pairs(struct comparison *comparison,
                                   const struct reason_context *context)
{
    const struct estimate *estimate = comparison_decisive(comparison);
    if (comparison->decided_by <= MEASURE_WALL &&
        estimate->base * SAME_WITHIN < 2 * TIME_RESOLUTION)
        return comparison_keep_text(comparison,
                                    "The command takes only %s, too short to compare. Give it "
                                    "work for a tenth of a second or more.",
                                    format_duration((uint64_t)estimate->base).text);
    return comparison_keep_text(comparison, "%s, the change may be %s. To settle it, %s.",
                                after_pairs(comparison), open_range(comparison),
                                how_to_settle(comparison, context));
}

static const char *what_is_open_unpaired(struct comparison *comparison,
                                         const struct reason_context *context)
{
    const struct estimate *estimate = comparison_decisive(comparison);
    double measured = estimate->base ? estimate->head / estimate->base - 1 : 0;
    if (comparison->decided_by == MEASURE_WALL || comparison->kind != METRIC_KIND_TIME)
        return comparison_keep_text(
            comparison, "Head's %s is %.0f%% %s, but equal runs can differ by that much.",
            comparison->decided_by == MEASURE_WALL ? "wall time" : "total", 100 * fabs(measured),
            measured > 0 ? "higher" : "lower");
    if (context->shares_shifted)
        return "Some functions' shares shifted, but the run as a whole did not follow, which may "
               "be the machine or the code.";
    if (fabs(measured) >= LEAST_CHANGE_OF_RUN)
        return comparison_keep_text(comparison,
                                    "The run took %.0f%% %s time, but no function stands out, so "
                                    "that may be the machine or the code.",
                                    100 * fabs(measured), measured > 0 ? "more" : "less");
    if (context->machines_differ)
        return "No function stands out, but base ran on another CPU model, which could hide a "
               "change throughout.";
    return comparison_keep_text(
        comparison, "No change stands out, but noise could hide one worth %.0f%% of the run.",
        100 * estimate_reach(estimate));
}

static const char *reason_of_timed(struct comparison *comparison,
                                   const struct reason_context *context)
{
    const char *open = "No function's share changed, but the workload runs for a set time, so a "
                       "change throughout would not show.";
    if (context->evidence->profiles[HEAD].items->facts[FACT_RESULTS].known)
        return comparison_keep_text(
            comparison,
            "%s To settle it, base needs results with the times of the same benchmarks.", open);
    return comparison_keep_text(
        comparison, "%s To settle it, give %s %s. Or %s, and set %s.", open,
        context->in_action ? "the input 'results'" : "'flame compare --results' or 'flame diff'",
        context->harness ? context->harness->results : "the harness's own results",
        context->harness ? context->harness->fixed_count
                         : "make it run a fixed number of iterations",
        context->in_action ? "the input 'workload' to fixed" : "--workload fixed");
}

const char *inconclusive_reason(struct comparison *comparison, const struct reason_context *context)
{
    if (comparison->follows_benchmarks)
        return reason_of_benchmarks(comparison, context);
    if (comparison->timed)
        return reason_of_timed(comparison, context);
    if (comparison->pairing && estimate_is_known(comparison_decisive(comparison)) &&
        (context->samples || context->evidence->timings))
        return reason_of_pairs(comparison, context);
    const char *pairing = how_to_pair(comparison, context->in_action);
    if (context->samples < FEWEST_SAMPLES)
        return comparison_keep_text(
            comparison,
            "One side has only %.0f samples, too few to compare. Run longer (%s samples, or 3 s of "
            "CPU time at the default rate, are a start), or %s.",
            context->samples, format_count(SAMPLES_FOR_A_VERDICT).text, pairing);
    return comparison_keep_text(comparison, "%s To settle it, %s.",
                                what_is_open_unpaired(comparison, context), pairing);
}
