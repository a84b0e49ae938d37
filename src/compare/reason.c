#include "compare/reason.h"

#include <math.h>

#include "base/units.h"
#include "compare/conditions.h"
#include "compare/estimate.h"

enum { FEWEST_SAMPLES = 100, SAMPLES_FOR_A_VERDICT = 3000, RUNS_THAT_SHOW_SPREAD = 5 };

static const char *reason_of_pairs(struct comparison *comparison, const struct doubts *doubts)
{
    const struct estimate *estimate = comparison_decisive(comparison);
    size_t pairs = comparison->pairs;
    if (comparison->decided_by <= MEASURE_WALL &&
        estimate->base * SAME_WITHIN < 2 * TIME_RESOLUTION)
        return comparison_keep_text(comparison,
                                    "The command takes only %s, too short to compare. Give it "
                                    "work for a tenth of a second or more.",
                                    format_duration((uint64_t)estimate->base).text);
    const char *remedy =
        doubts->was_timed_for_us
            ? doubts->in_action ? "allow more pairs with the input 'budget'"
                                : "allow more pairs with --budget or --repeat"
            : comparison_keep_text(comparison, "repeat each side %zu times or more%s",
                                   MAX(2 * pairs, RUNS_THAT_SHOW_SPREAD),
                                   doubts->in_action ? " (the input 'repeat')" : "");
    return comparison_keep_text(comparison,
                                "After %zu pair%s of runs, the change may be anything from %+.0f%% "
                                "to %+.0f%%. To settle it, %s.",
                                pairs, pairs == 1 ? "" : "s", floor(100 * estimate->low) + 0,
                                ceil(100 * estimate->high) + 0, remedy);
}

static const char *doubt_of_baseline(struct comparison *comparison, const struct doubts *doubts)
{
    const struct estimate *estimate = comparison_decisive(comparison);
    double measured = estimate->base ? estimate->head / estimate->base - 1 : 0;
    if (comparison->decided_by == MEASURE_WALL || comparison->kind != METRIC_KIND_TIME)
        return comparison_keep_text(
            comparison, "Head's %s is %.0f%% %s, but equal runs can differ by that much.",
            comparison->decided_by == MEASURE_WALL ? "wall time" : "total", 100 * fabs(measured),
            measured > 0 ? "higher" : "lower");
    if (doubts->shares_shifted)
        return "Some functions' shares shifted, but the run as a whole did not follow, which may "
               "be the machine or the code.";
    if (fabs(measured) >= LEAST_CHANGE_OF_RUN)
        return comparison_keep_text(comparison,
                                    "The run took %.0f%% %s time, but no function stands out, so "
                                    "that may be the machine or the code.",
                                    100 * fabs(measured), measured > 0 ? "more" : "less");
    if (doubts->machines_differ)
        return "No function stands out, but base ran on another CPU model, which could hide a "
               "change throughout.";
    return comparison_keep_text(
        comparison, "No change stands out, but noise could hide one worth %.0f%% of the run.",
        100 * estimate_reach(estimate));
}

static const char *reason_of_timed(struct comparison *comparison, const struct doubts *doubts)
{
    const char *doubt = "No function's share changed, but the workload runs for a set time, so a "
                        "change throughout would not show.";
    if (doubts->has_results)
        return comparison_keep_text(
            comparison,
            "%s To settle it, base needs results with the times of the same benchmarks.", doubt);
    return comparison_keep_text(
        comparison, "%s To settle it, give %s %s. Or %s, and set %s.", doubt,
        doubts->in_action ? "the input 'results'" : "'flame compare --results' or 'flame diff'",
        doubts->harness_results ?: "the harness's own results",
        doubts->harness_remedy ?: "make it run a fixed number of iterations",
        doubts->in_action ? "the input 'workload' to fixed" : "--workload fixed");
}

const char *reason_for_doubt(struct comparison *comparison, const struct doubts *doubts)
{
    if (comparison->timed)
        return reason_of_timed(comparison, doubts);
    if (comparison->pairing && estimate_is_known(comparison_decisive(comparison)) &&
        doubts->samples + doubts->was_timed_for_us)
        return reason_of_pairs(comparison, doubts);
    const char *pairing = doubts->in_action
                              ? "set the input 'build', which runs both versions on one runner"
                              : "run both versions on one machine, together or in turns, with "
                                "'flame compare' (in the action, set the input 'build')";
    if (doubts->samples < FEWEST_SAMPLES)
        return comparison_keep_text(
            comparison,
            "One side has only %.0f samples, too few to compare. Run longer (%s samples, or 3 s of "
            "CPU time at the default rate, are a start), or %s.",
            doubts->samples, format_count(SAMPLES_FOR_A_VERDICT).text, pairing);
    return comparison_keep_text(comparison, "%s To settle it, %s.",
                                doubt_of_baseline(comparison, doubts), pairing);
}
