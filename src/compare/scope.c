#include "compare/scope.h"

#include <math.h>

/* A function with this much of its time in blamed code shares the verdict of that code. */
#define NEARLY_ALL 0.95
/* The change of a function that holds more of the unchanged code passes for the machine's. */
#define MOST_TESTABLE_SHARE 0.75

struct judge {
    const struct paths *paths;
    struct noise noise;
    struct blame blame;
    uint8_t *roles;
    bool is_timed;
    struct scope_result *result;
};

static const struct finding *blamed_finding(const struct judge *judge, uint8_t owner)
{
    if (owner == UNCHANGED || owner == OUT_OF_SCOPE)
        return NULL;
    const struct finding *finding = &judge->blame.findings.items[owner - 1];
    return finding->measurement.estimate.verdict == VERDICT_INCONCLUSIVE ? NULL : finding;
}

/* Takes blamed code out of the subject. Returns the finding that had the most of it, or null. */
static const struct finding *remove_blamed(struct judge *judge)
{
    double weights[OUT_OF_SCOPE] = {0};
    uint8_t heaviest = UNCHANGED;
    for (path_id id = 0; id < judge->paths->tree.count; id++) {
        uint8_t owner = judge->blame.owners[id];
        if (!(judge->roles[id] & IN_SUBJECT) || !blamed_finding(judge, owner))
            continue;
        judge->roles[id] &= ~IN_SUBJECT;
        weights[owner] += judge->paths->tree.items[id].self[BASE];
        weights[owner] += judge->paths->tree.items[id].self[HEAD];
        if (weights[owner] > weights[heaviest])
            heaviest = owner;
    }
    return blamed_finding(judge, heaviest);
}

/* What is in the reference pulls the reference along, and so shows only a part of its change. */
static void note_what_is_ruled_out(struct judge *judge, const struct measurement *measurement)
{
    if (measurement->share > MOST_TESTABLE_SHARE)
        return;
    judge->result->ruled_out =
        fmax(judge->result->ruled_out, measurement->ruled_out / (1 - measurement->share));
}

/* A caller is judged by what it holds besides blamed code, so that `main` is not slower whenever
 * something is. */
static struct estimate judge_suspect(struct judge *judge, struct suspect suspect,
                                     const struct finding **cause)
{
    blame_assign_roles(&judge->blame, judge->paths, suspect, judge->roles);
    struct measurement all = noise_measure(&judge->noise, judge->roles);
    *cause = remove_blamed(judge);
    struct measurement own = *cause ? noise_measure(&judge->noise, judge->roles) : all;
    note_what_is_ruled_out(judge, &own);

    if (own.share < (1 - NEARLY_ALL) * all.share)
        all.estimate.verdict = measurement_verdict(&all);
    else if (!judge->is_timed && fmax(-own.estimate.low, own.estimate.high) <= SAME_FUNCTION_WITHIN)
        all.estimate.verdict = VERDICT_SAME;
    if (!all.estimate.base && all.estimate.head) {
        all.estimate.change = all.cost;
        all.estimate.low = all.cost - all.cost_margin;
        all.estimate.high = all.cost + all.cost_margin;
    }
    if (*cause && all.estimate.low <= 0 && all.estimate.high >= 0)
        *cause = NULL;
    return all.estimate;
}

static void judge_function(struct judge *judge, string_id name, const struct function_sums *sums)
{
    const struct string_table *names = &judge->paths->names;
    struct function_change function = {.name = string_table_text(names, name)};
    const struct finding *cause;
    if (sums->self[BASE] || sums->self[HEAD])
        function.self = judge_suspect(judge, (struct suspect){name, true}, &cause);
    else if (!judge->is_timed)
        function.self.verdict = VERDICT_SAME;
    function.inclusive = judge_suspect(judge, (struct suspect){name}, &cause);

    for (size_t i = judge->blame.findings.count; i; i--) {
        const struct finding *finding = blamed_finding(judge, (uint8_t)i);
        if (!finding || finding->suspect.name != name)
            continue;
        function.blamed = true;
        function.by_self = finding->suspect.self_only;
        enum verdict verdict = finding->measurement.estimate.verdict;
        bool is_outweighed = (function.inclusive.change > 0) != (verdict == VERDICT_SLOWER);
        function.by_self |= is_outweighed && function.self.verdict == verdict;
        if (function.by_self)
            function.self.verdict = verdict;
        if (!function.by_self || !is_outweighed)
            function.inclusive.verdict = verdict;
    }
    if (cause && !function.blamed)
        function.explained_by = string_table_text(names, cause->suspect.name);
    array_push(&judge->result->functions, function);
}

static void judge_functions(struct judge *judge, const struct scope_options *options)
{
    const struct paths *paths = judge->paths;
    AUTO_FREE struct function_sums *sums = sum_functions(paths, options->roles, IN_SCOPE);
    AUTO_FREE bool *is_found = xcalloc(paths->names.count, sizeof *is_found);
    array_for_each (finding, &judge->blame.findings)
        is_found[finding->suspect.name] = true;
    AUTO_FREE string_id *order = heaviest_first(sums, paths->names.count);
    for (size_t rank = 0; order[rank]; rank++)
        if (rank < options->most_functions || is_found[order[rank]])
            judge_function(judge, order[rank], &sums[order[rank]]);
}

struct scope_result compare_scope(const struct paths *paths, const struct scope_options *options)
{
    struct scope_result result = {0};
    AUTO_FREE uint8_t *roles = xmalloc(paths->tree.count);
    struct judge judge = {paths, .roles = roles, .is_timed = options->prior == SPEED_UNKNOWABLE,
                          .result = &result};
    noise_init(&judge.noise, paths, options->roles, options->machines_differ);
    judge.noise.tests_per_sample *= (double)options->scope_count;
    blame_init(&judge.blame, &judge.noise, options->roles, options->prior);
    judge_functions(&judge, options);
    array_for_each (finding, &judge.blame.findings) {
        enum verdict verdict = finding->measurement.estimate.verdict;
        result.loss += verdict == VERDICT_SLOWER ? finding->measurement.cost : 0;
        result.gain -= verdict == VERDICT_FASTER ? finding->measurement.cost : 0;
    }

    blame_assign_roles(&judge.blame, paths, (struct suspect){0}, roles);
    struct measurement whole = noise_measure(&judge.noise, roles);
    result.whole = whole.estimate;
    result.speed = whole.speed;
    result.rival_speed = judge.blame.rival_speed;
    if (options->prior == SPEED_EQUAL) {
        result.whole = noise_measure_runs(paths, roles, IN_SCOPE);
        result.unchanged = noise_measure_runs(paths, roles, IN_REFERENCE);
    }
    blame_deinit(&judge.blame);
    return result;
}
