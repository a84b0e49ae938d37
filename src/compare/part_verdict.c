#include "compare/part_verdict.h"

#include <math.h>

#include "compare/estimate.h"

/* Starting a process takes a few samples more or less by itself. */
#define SAMPLES_OF_CHANCE 5.0
#define LEFT_OPEN "A part is judged by its samples, which leave this open. To settle it, "

void part_verdict_from_others(struct comparison *comparison,
                              const struct function_change *among_parts)
{
    if (comparison->verdict != VERDICT_INCONCLUSIVE || !among_parts->blamed)
        return;
    const struct estimate *found = &among_parts->inclusive;
    struct estimate *whole = &comparison->whole;
    if ((whole->head - whole->base) * found->change <= 0)
        return;
    *whole = (struct estimate){found->verdict, found->change, found->low,
                               found->high,    whole->base,   whole->head};
    if (comparison->whole_is == MEASURE_CPU)
        comparison->measures[MEASURE_CPU] = *whole;
    comparison->decided_by = comparison->whole_is;
    comparison->verdict = found->verdict;
    comparison->machine_factor = 1;
    comparison->reason = NULL;
}

/* In logarithms, as the intervals were made. */
static void widen(struct estimate *estimate, double factor, double margin)
{
    if (!estimate_is_known(estimate) || estimate->change <= -1)
        return;
    double middle = log1p(estimate->change);
    estimate_set_interval(estimate,
                          middle - factor * (middle - log1p(fmax(estimate->low, -1))) - margin,
                          middle + factor * (log1p(estimate->high) - middle) + margin);
    if (verdict_is_change(estimate->verdict) && estimate->low <= 0 && estimate->high >= 0)
        estimate->verdict = VERDICT_INCONCLUSIVE;
}

static double margin_for(const struct profile *head)
{
    if (!head->metrics.count || !head->metrics.items[head->default_metric].count_is_known)
        return 0;
    array_for_each (metric, &head->metrics)
        if (metric->role == METRIC_WAITING && metric->total)
            return 0;
    return SAMPLES_OF_CHANCE / (double)MAX(head->metrics.items[head->default_metric].count, 1);
}

static bool is_still_certain(const struct comparison *comparison)
{
    if (!comparison->timed)
        return comparison_decisive(comparison)->verdict == comparison->verdict;
    array_for_each (function, &comparison->functions)
        if (function->blamed && function->finding.verdict == comparison->verdict)
            return true;
    return false;
}

void part_verdict_widen(struct comparison *comparison, const struct profile *head, size_t count,
                        bool in_action)
{
    double factor = critical_errors(TEST_LEVEL / (double)count, comparison->pairs) /
                    critical_errors(TEST_LEVEL, comparison->pairs);
    double margin = margin_for(head);
    widen(&comparison->whole, factor, margin);
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        widen(&comparison->measures[measure], factor, margin);
    array_for_each (function, &comparison->functions) {
        widen(&function->inclusive, factor, 0);
        widen(&function->finding, factor, 0);
    }
    if (comparison->verdict == VERDICT_SAME)
        comparison->ruled_out =
            fmax(comparison->ruled_out, estimate_reach(comparison_decisive(comparison)));
    if (verdict_is_change(comparison->verdict) && !is_still_certain(comparison)) {
        comparison->verdict = VERDICT_INCONCLUSIVE;
        comparison->functions.count = 0;
    }
    /* More pairs would not help, since they time the whole command. */
    if (comparison->verdict == VERDICT_INCONCLUSIVE &&
        (!comparison->reason || (comparison->pairing && !comparison->timed)))
        comparison->reason =
            in_action ? LEFT_OPEN
                "give the part a step of its own, with the inputs 'run' and 'build'."
                      : LEFT_OPEN "compare its command by itself, with 'flame compare'.";
}
