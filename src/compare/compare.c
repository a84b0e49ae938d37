#include "compare/compare.h"

#include <math.h>

#include "compare/alignment.h"
#include "compare/benchmark_blame.h"
#include "compare/benchmarks.h"
#include "compare/blame.h"
#include "compare/blame_line.h"
#include "compare/conditions.h"
#include "compare/harness.h"
#include "compare/memory_causes.h"
#include "compare/reason.h"
#include "compare/statistics.h"

enum { MOST_FUNCTIONS = 300, MOST_PROFILED_BENCHMARKS = 100, FEWEST_BENCHMARK_SAMPLES = 100 };

/* Standard deviations of the logarithm of the machine factor. Even a known one is not exact, since
 * sampled runs are not the timed ones. */
#define KNOWN_MACHINE_DEVIATION 0.01
#define UNKNOWN_MACHINE_DEVIATION 0.2
/* Wall time speaks for the run where it changed by this much more than CPU time. */
#define WALL_STANDS_OUT 1.5

struct analysis {
    struct comparison *comparison;
    const struct evidence *evidence;
    struct paths paths;
    struct noise noise;
    struct costs costs;
    enum pairing sampled_pairing; /* of the profiles */
    struct harness_calls calls;
    struct reason_context for_reason;
};

static void analysis_deinit(struct analysis *analysis)
{
    paths_deinit(&analysis->paths);
    noise_deinit(&analysis->noise);
    costs_deinit(&analysis->costs);
    free(analysis->calls.of_path);
}

static void find_pairing(struct analysis *analysis)
{
    struct comparison *comparison = analysis->comparison;
    const struct evidence *evidence = analysis->evidence;
    const timed_pairs *pairs = deciding_pairs(evidence);
    if (evidence->timings)
        analysis->sampled_pairing = evidence->timings->sampled;
    else if (!evidence->older_baselines && runs_are_interleaved(evidence->profiles))
        analysis->sampled_pairing = PAIRING_TURNS;
    comparison->pairing = !pairs                                  ? analysis->sampled_pairing
                          : pairs == &evidence->timings->together ? PAIRING_TOGETHER
                                                                  : PAIRING_TURNS;
    if (comparison->pairing)
        comparison->pairs =
            pairs ? pairs->count : MIN(comparison->base_runs, comparison->head_runs);
}

/* The pairs have told how much the whole changed. Whatever else the profiles' totals differ by is
 * the machine's doing, or the sampler's. */
static struct machine_factor machine_of_pairs(const struct analysis *analysis)
{
    const struct comparison *comparison = analysis->comparison;
    const double *sampled = analysis->paths.total;
    if (!sampled[BASE] || !sampled[HEAD] || analysis->paths.kind != METRIC_KIND_TIME)
        return (struct machine_factor){1, 0};
    /* Threads wait side by side, so their waiting does not add up to the wall time. */
    if (analysis->paths.has_waiting)
        return (struct machine_factor){1, square(UNKNOWN_MACHINE_DEVIATION / PROVEN_ERRORS)};
    return machine_factor_of_change(sampled, &comparison->whole, KNOWN_MACHINE_DEVIATION);
}

static void scale_findings(struct comparison *comparison, double factor)
{
    array_for_each (function, &comparison->functions) {
        struct estimate *estimates[] = {&function->inclusive, &function->self, &function->finding};
        for (size_t i = 0; i < LENGTH_OF(estimates); i++) {
            estimates[i]->change *= factor;
            estimates[i]->low *= factor;
            estimates[i]->high *= factor;
        }
        function->excess *= factor;
    }
}

/* By path, without what no change of the program's explains. The caller frees them. */
static side_weights *blameable_weights(const struct analysis *analysis)
{
    const struct paths *paths = &analysis->paths;
    /* A fresh virtual machine can take ten times as long to get pages as the next run on it. */
    bool pages_vary = paths->kind == METRIC_KIND_TIME && !analysis->comparison->pairing;
    side_weights *weights = xcalloc(paths->tree.count, sizeof *weights);
    for (path_id id = 0; id < paths->tree.count; id++) {
        const struct path *path = &paths->tree.items[id];
        if (!(pages_vary && path->gets_pages) && !(paths->has_waiting && path->awaits_others))
            memcpy(weights[id], paths->self[id], sizeof *weights);
    }
    return weights;
}

static void compare_paired(struct analysis *analysis)
{
    struct comparison *comparison = analysis->comparison;
    const struct paths *paths = &analysis->paths;
    measure_pairs(comparison, &analysis->costs, paths);
    const struct blame_options options = {machine_of_pairs(analysis), true, NULL, MOST_FUNCTIONS};
    AUTO_FREE side_weights *weights = blameable_weights(analysis);
    blame_functions(comparison, paths, &analysis->noise, weights, &options,
                    &comparison->machine_factor);
    const struct timings *timings = analysis->evidence->timings;
    if (timings && timings->together.count && timings->turns.count)
        scale_findings(comparison, confirm_in_turns(comparison, &timings->turns));
}

static void compare_unpaired(struct analysis *analysis)
{
    struct comparison *comparison = analysis->comparison;
    const struct paths *paths = &analysis->paths;
    bool is_time = paths->kind == METRIC_KIND_TIME;
    AUTO_FREE side_weights *weights = blameable_weights(analysis);
    const struct machine_factor machine = {1, is_time ? square(UNKNOWN_MACHINE_DEVIATION) : 0};
    const struct blame_options options = {machine, !is_time, NULL, MOST_FUNCTIONS};
    const struct share_evidence shares = blame_functions(
        comparison, paths, &analysis->noise, weights, &options, &comparison->machine_factor);
    analysis->for_reason.shares_shifted = shares.change;
    measure_unpaired(comparison, &analysis->costs, paths, &shares,
                     analysis->for_reason.machines_differ);
}

static void withdraw_time(struct comparison *comparison)
{
    comparison->whole.verdict = VERDICT_INCONCLUSIVE;
    comparison->measures[MEASURE_CPU].verdict = VERDICT_INCONCLUSIVE;
    comparison->measures[MEASURE_WALL].verdict = VERDICT_INCONCLUSIVE;
}

/* A timed workload takes as long however fast it is, so only shares can tell: within each
 * benchmark, or within the run where no harness tells them apart. */
static void compare_timed(struct analysis *analysis)
{
    const struct harness_calls *calls = &analysis->calls;
    struct comparison *comparison = analysis->comparison;
    const struct paths *paths = &analysis->paths;
    if (comparison->pairing)
        measure_pairs(comparison, &analysis->costs, paths);
    else
        measure_unpaired(comparison, &analysis->costs, paths, &(struct share_evidence){0}, false);
    withdraw_time(comparison);

    AUTO_FREE struct function_sums *sums = xcalloc(paths->names.count, sizeof *sums);
    for (path_id id = 0; calls->harness && id < paths->tree.count; id++)
        for (enum side side = BASE; side < SIDES; side++)
            sums[calls->of_path[id]].total[side] += paths->self[id][side];
    AUTO_FREE string_id *names = heaviest_first(sums, paths->names.count);
    size_t count = 0;
    for (size_t rank = 0; names[rank] && count < MOST_PROFILED_BENCHMARKS; rank++)
        if (paths_count_samples(paths, sums[names[rank]].total) >= FEWEST_BENCHMARK_SAMPLES)
            names[count++] = names[rank];

    AUTO_FREE side_weights *weights = xcalloc(paths->tree.count, sizeof *weights);
    for (size_t i = 0; i < MAX(count, 1); i++) {
        struct noise noise = analysis->noise;
        const double *total = count ? sums[names[i]].total : paths->total;
        noise.run_weight = fmin(total[BASE], total[HEAD]);
        const struct blame_options options = {
            {noise.run_weight ? total[HEAD] / total[BASE] : 1, ANY_MACHINE_VARIANCE},
            false,
            count ? comparison_keep_text(comparison, "%s", paths_name(paths, names[i])) : NULL,
            MOST_FUNCTIONS / MAX(count, 1)};
        for (path_id id = 0; id < paths->tree.count; id++)
            for (enum side side = BASE; side < SIDES; side++)
                weights[id][side] =
                    !count || calls->of_path[id] == names[i] ? paths->self[id][side] : 0;
        blame_functions(comparison, paths, &noise, weights, &options, &(double){0});
    }
}

static enum verdict verdict_of_shares(const struct comparison *comparison)
{
    enum verdict verdict = VERDICT_INCONCLUSIVE;
    array_for_each (function, &comparison->functions)
        if (function->blamed && verdict != VERDICT_MORE)
            verdict = function->finding.verdict;
    return verdict;
}

/* CPU time speaks for the run, unless wall time says more: it changed, and otherwise or by much
 * more; or it leaves open what CPU time rules out. */
static void decide(struct comparison *comparison)
{
    const struct estimate *wall = &comparison->measures[MEASURE_WALL];
    const struct estimate *cpu = &comparison->measures[MEASURE_CPU];
    bool is_time = comparison->kind == METRIC_KIND_TIME;
    comparison->decided_by = comparison->whole_is == MEASURE_WALL && estimate_is_known(cpu)
                                 ? MEASURE_CPU
                                 : comparison->whole_is;
    const struct estimate *first = comparison_decisive(comparison);
    comparison->verdict = estimate_speed_verdict(first);
    comparison->ruled_out = estimate_reach(first);
    if (!is_time || !estimate_is_known(wall))
        return;

    enum verdict by_wall = estimate_speed_verdict(wall);
    bool stands_out = fabs(wall->change) > WALL_STANDS_OUT * fabs(first->change) ||
                      wall->change * first->change < 0;
    comparison->waiting_changed = verdict_is_change(wall->verdict) && stands_out;
    comparison->ruled_out = fmax(comparison->ruled_out, estimate_reach(wall));
    if (verdict_is_change(by_wall) ? by_wall != comparison->verdict || stands_out
                                   : comparison->verdict == VERDICT_SAME && !by_wall) {
        comparison->verdict = by_wall;
        comparison->decided_by = MEASURE_WALL;
    }
}

static void judge_fixed(struct analysis *analysis)
{
    struct comparison *comparison = analysis->comparison;
    if (comparison->pairing)
        compare_paired(analysis);
    else
        compare_unpaired(analysis);
    if (!verdict_is_change(comparison->whole.verdict))
        blame_withdraw(comparison);
    decide(comparison);

    /* The runs alone are too noisy for this, where paired ones are still to come. */
    bool has_final_profiles = analysis->sampled_pairing || !comparison->pairing;
    const char *only_moved = has_final_profiles && verdict_is_change(comparison->verdict)
                                 ? attribute_to_alignment(comparison, analysis->evidence)
                                 : NULL;
    if (only_moved && comparison->waiting_changed) {
        comparison_add_note(comparison, "%s", only_moved);
        comparison->measures[MEASURE_CPU].verdict = VERDICT_INCONCLUSIVE;
        if (comparison->whole_is == MEASURE_CPU)
            comparison->whole.verdict = VERDICT_INCONCLUSIVE;
    } else if (only_moved) {
        comparison->reason = only_moved;
        comparison->verdict = VERDICT_INCONCLUSIVE;
        withdraw_time(comparison);
        blame_withdraw(comparison);
    }
}

static void judge_timed(struct analysis *analysis)
{
    struct comparison *comparison = analysis->comparison;
    compare_timed(analysis);
    comparison->verdict = verdict_of_shares(comparison);
    if (benchmarks_tell_speed(comparison))
        blame_benchmarks(comparison, &analysis->paths, &analysis->calls, analysis->sampled_pairing);
}

static void conclude(struct analysis *analysis)
{
    struct comparison *comparison = analysis->comparison;
    benchmarks_conclude(comparison, analysis->evidence);
    if (comparison->verdict == VERDICT_INCONCLUSIVE && !comparison->reason)
        comparison->reason = inconclusive_reason(comparison, &analysis->for_reason);
}

static struct error *compare_results_alone(struct analysis *analysis)
{
    struct comparison *comparison = analysis->comparison;
    for (enum side side = BASE; side < SIDES; side++)
        if (!analysis->evidence->profiles[side].items->facts[FACT_RESULTS].known)
            return error_new("%s is empty or a profile, and the other side is the results of "
                             "benchmarks; give the same kind for both",
                             side_name(side));
    comparison->unit = "nanoseconds";
    comparison->kind = METRIC_KIND_TIME;
    comparison->timed = comparison->needs_samples = true;
    conclude(analysis);
    return NULL;
}

/* Brings the runs together, and finds out what kind of comparison they make. */
static struct error *read_profiles(struct analysis *analysis, const struct compare_options *options)
{
    struct comparison *comparison = analysis->comparison;
    const struct evidence *evidence = analysis->evidence;
    struct paths *paths = &analysis->paths;
    TRY(paths_init(paths, evidence, options));
    noise_init(&analysis->noise, paths, analysis->sampled_pairing);
    analysis->costs = costs_of_evidence(evidence, paths);
    analysis->calls = find_harness_calls(paths);
    analysis->for_reason.samples = paths_count_samples(paths, paths->total);
    analysis->for_reason.harness = analysis->calls.harness;

    comparison->unit = comparison_keep_text(comparison, "%s", paths->unit);
    comparison->kind = paths->kind;
    comparison->whole.base = paths->total[BASE];
    comparison->whole.head = paths->total[HEAD];
    comparison->more_blocked = costs_more_blocked(&analysis->costs);
    comparison->timed = options->workload == WORKLOAD_TIMED ||
                        (options->workload == WORKLOAD_AUTO &&
                         (analysis->calls.harness || benchmarks_tell_speed(comparison)));
    comparison->samples_waiting = paths->has_waiting;
    comparison->has_parts = options->view.split;
    comparison->needs_samples = comparison->timed || comparison->benchmarks.count ||
                                paths->kind != METRIC_KIND_TIME || evidence_is_filtered(evidence);
    return NULL;
}

struct error *compare_evidence(const struct evidence *evidence,
                               const struct compare_options *options, struct comparison *comparison)
{
    const struct runs sides[SIDES] = {evidence_current_base(evidence), evidence->profiles[HEAD]};
    *comparison = (struct comparison){.whole_is = MEASURE_COUNT,
                                      .decided_by = MEASURE_COUNT,
                                      .ruled_out = 1,
                                      .machine_factor = 1,
                                      .base_runs = runs_in_all(sides[BASE]),
                                      .head_runs = runs_in_all(sides[HEAD])};
    string_table_init(&comparison->texts);
    AUTO(analysis_deinit)
    struct analysis analysis = {
        comparison, evidence,
        .for_reason = {evidence, options->in_action, .machines_differ = machines_differ(sides)}};
    find_pairing(&analysis);
    note_conditions(comparison, sides);
    TRY(benchmarks_compare(comparison, evidence));
    if (!evidence_has_samples(evidence))
        return compare_results_alone(&analysis);

    TRY(read_profiles(&analysis, options));
    if (comparison->timed)
        judge_timed(&analysis);
    else
        judge_fixed(&analysis);
    conclude(&analysis);
    if (evidence->timings && !verdict_is_change(comparison->whole.verdict) &&
        !(comparison->follows_benchmarks && verdict_is_change(comparison->verdict)))
        note_same_files(comparison, sides, options->checkouts);
    blame_sort(comparison, comparison->timed ? comparison->verdict : comparison->whole.verdict);
    benchmarks_lead_with_cause(comparison);
    if (comparison->kind == METRIC_KIND_TIME)
        TRY(find_memory_causes(comparison, evidence, options));
    return blame_lines(comparison, evidence, options, &analysis.paths);
}
