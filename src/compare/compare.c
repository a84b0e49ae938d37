#include "compare/compare.h"

#include <math.h>

#include "base/units.h"
#include "compare/conditions.h"
#include "compare/harness.h"
#include "compare/kernel.h"
#include "compare/reshape.h"
#include "compare/scope.h"
#include "compare/statistics.h"

enum { RUNS_THAT_SHOW_SPREAD = 5 };
enum { FEWEST_SAMPLES = 100, MOST_FUNCTIONS = 300, MOST_BENCHMARKS = 100 };

/* Unchanged code that moved by more than this leaves open whether the machine did it. */
#define USUAL_SPEED_WITHIN 0.05
#define LEAST_CHANGE_OF_WHOLE 0.02
/* A run is faster despite a slower function if it gains this many times what it loses. */
#define OUTWEIGHS 2.0
#define LEAST_LISTED_SHARE 0.005

#define HOW_TO_SETTLE                                                                   \
    "run both versions in turns on one machine (base-run and repeat in the action, or " \
    "flame diff with several --base and --head files)"

struct analysis {
    struct comparison *comparison;
    struct paths paths;
    bool machines_differ;
    double gain, loss;
};

static void analysis_deinit(struct analysis *analysis)
{
    paths_deinit(&analysis->paths);
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"inconclusive", "same", "slower", "faster"};
    return names[verdict];
}

const struct estimate *function_change_finding(const struct function_change *function)
{
    bool is_hidden = function->by_self && function->inclusive.verdict != function->self.verdict &&
                     function->self.verdict >= VERDICT_SLOWER;
    return function->blamed && is_hidden ? &function->self : &function->inclusive;
}

void comparison_deinit(struct comparison *comparison)
{
    free(comparison->functions.items);
    free(comparison->notes.items);
    string_table_deinit(&comparison->texts);
}

static const char *keep(struct comparison *comparison, const char *text)
{
    return text ? comparison_keep_text(comparison, "%s", text) : NULL;
}

static double weight_of(const struct function_change *function)
{
    return function->inclusive.base + function->inclusive.head;
}

/* A function that several benchmarks call is listed once: where it is blamed, or else heaviest. */
static void list_function(struct comparison *comparison, struct function_change function)
{
    function.name = keep(comparison, function.name);
    function.explained_by = keep(comparison, function.explained_by);
    function.benchmark = keep(comparison, function.benchmark);
    array_for_each (listed, &comparison->functions) {
        if (listed->name != function.name)
            continue;
        if ((COMPARE(function.blamed, listed->blamed)
                 ?: COMPARE(weight_of(&function), weight_of(listed))) > 0)
            *listed = function;
        return;
    }
    array_push(&comparison->functions, function);
}

static enum verdict verdict_of_runs(const struct estimate *estimate)
{
    if (fabs(estimate->change) < LEAST_CHANGE_OF_WHOLE ||
        (estimate->low <= 0 && estimate->high >= 0))
        return VERDICT_INCONCLUSIVE;
    return estimate->change > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

/* Runs that took turns have shown that what moved together was the code, not the machine. */
static void add_common_change(struct estimate *estimate, const struct estimate *common,
                              double speed)
{
    if (!estimate->base)
        return;
    estimate->change = (1 + estimate->change) * speed - 1;
    estimate->low = fmin((1 + estimate->low) * (1 + common->low) - 1, estimate->change);
    estimate->high = fmax((1 + estimate->high) * (1 + common->high) - 1, estimate->change);
    estimate->verdict = verdict_of_runs(estimate);
}

static void compare_fixed(struct analysis *analysis)
{
    struct comparison *comparison = analysis->comparison;
    AUTO_FREE uint8_t *roles = xmalloc(analysis->paths.tree.count);
    memset(roles, IN_SCOPE, analysis->paths.tree.count);
    enum speed_prior prior = comparison->interleaved     ? SPEED_EQUAL
                             : analysis->machines_differ ? SPEED_UNRELATED
                                                         : SPEED_SIMILAR;
    struct scope_result result = compare_scope(
        &analysis->paths,
        &(struct scope_options){roles, prior, analysis->machines_differ, MOST_FUNCTIONS, 1});
    comparison->whole = result.whole;
    comparison->machine_factor = result.speed;
    /* A change throughout hides behind any usual difference between machines. */
    comparison->ruled_out = fmax(result.ruled_out, fabs(log(result.speed)) + USUAL_SPEED_WITHIN);
    analysis->gain = result.gain;
    analysis->loss = result.loss;

    if (result.rival_speed && !comparison->interleaved && (result.gain || result.loss))
        comparison_add_note(comparison,
                            "A machine factor of %.2f, with the other functions to blame, would "
                            "fit almost as well. To settle it, " HOW_TO_SETTLE ".",
                            result.rival_speed);

    bool all_changed = comparison->interleaved && verdict_of_runs(&result.unchanged);
    if (comparison->interleaved) {
        comparison->whole.verdict = verdict_of_runs(&result.whole);
        comparison->ruled_out = fmax(result.ruled_out, fmax(-result.whole.low, result.whole.high));
        comparison->machine_factor = all_changed ? 1 : result.speed;
    }
    array_for_each (function, &result.functions) {
        if (all_changed) {
            const struct estimate *finding = function_change_finding(function);
            enum verdict relative = finding->verdict;
            add_common_change(&function->inclusive, &result.unchanged, result.speed);
            add_common_change(&function->self, &result.unchanged, result.speed);
            function->blamed &= finding->verdict == relative;
        }
        list_function(comparison, *function);
    }
    free(result.functions.items);
}

static double samples_in(const struct paths *paths, const double weight[SIDES])
{
    return fmin(weight[BASE] / paths->sample_weights[BASE],
                weight[HEAD] / paths->sample_weights[HEAD]);
}

/* Compares shares within each benchmark, or within the run where no harness tells them apart. */
static void compare_timed(struct analysis *analysis, const struct benchmarks *benchmarks)
{
    const struct paths *paths = &analysis->paths;
    AUTO_FREE struct function_sums *sums = xcalloc(paths->names.count, sizeof *sums);
    for (path_id id = 0; benchmarks->remedy && id < paths->tree.count; id++)
        for (enum side side = BASE; side < SIDES; side++)
            sums[benchmarks->of_path[id]].total[side] += paths->tree.items[id].self[side];
    AUTO_FREE string_id *names = heaviest_first(sums, paths->names.count);
    size_t count = 0;
    for (size_t rank = 0; names[rank] && count < MOST_BENCHMARKS; rank++)
        if (samples_in(paths, sums[names[rank]].total) >= FEWEST_SAMPLES)
            names[count++] = names[rank];

    AUTO_FREE uint8_t *roles = xmalloc(paths->tree.count);
    for (size_t i = 0; i < MAX(count, 1); i++) {
        for (path_id id = 0; id < paths->tree.count; id++)
            roles[id] = !count || benchmarks->of_path[id] == names[i] ? IN_SCOPE : 0;
        const struct scope_options options = {roles, SPEED_UNKNOWABLE, analysis->machines_differ,
                                              MOST_FUNCTIONS / MAX(count, 1), MAX(count, 1)};
        struct scope_result result = compare_scope(paths, &options);
        analysis->gain += result.gain;
        analysis->loss += result.loss;
        array_for_each (function, &result.functions) {
            function->benchmark = count ? string_table_text(&paths->names, names[i]) : NULL;
            list_function(analysis->comparison, *function);
        }
        free(result.functions.items);
    }
}

/* `original` are the functions' sums from before reshaping took some of them out. */
static void list_new_and_vanished(struct analysis *analysis, const struct function_sums *original)
{
    struct comparison *comparison = analysis->comparison;
    AUTO_FREE string_id *names = heaviest_first(original, analysis->paths.names.count);
    for (size_t rank = 0; names[rank] && rank < MOST_FUNCTIONS; rank++) {
        const struct function_sums *sums = &original[names[rank]];
        if (sums->total[BASE] && sums->total[HEAD])
            continue;
        const char *name = keep(comparison, string_table_text(&analysis->paths.names, names[rank]));
        struct function_change *function = NULL;
        array_for_each (listed, &comparison->functions)
            function = listed->name == name ? listed : function;
        if (!function && both(sums->total) >= LEAST_LISTED_SHARE * original->total[BASE]) {
            array_push(&comparison->functions,
                       {name,
                        {.base = sums->total[BASE], .head = sums->total[HEAD]},
                        {.base = sums->self[BASE], .head = sums->self[HEAD]},
                        .moved = !comparison->timed});
            function = &comparison->functions.items[comparison->functions.count - 1];
        }
        if (function)
            function->presence = sums->total[HEAD] ? PRESENT_IN_HEAD : PRESENT_IN_BASE;
    }
}

static int rank_of(const struct function_change *function)
{
    return !function->blamed ? 2 : function_change_finding(function)->verdict == VERDICT_FASTER;
}

static int compare_functions(const void *left, const void *right)
{
    const struct function_change *a = left;
    const struct function_change *b = right;
    double first = a->blamed ? fabs(a->inclusive.head - a->inclusive.base) : weight_of(a);
    double second = b->blamed ? fabs(b->inclusive.head - b->inclusive.base) : weight_of(b);
    return COMPARE(rank_of(a), rank_of(b)) ?: COMPARE(second, first) ?: strcmp(a->name, b->name);
}

static enum verdict verdict_of_blame(const struct analysis *analysis)
{
    const struct comparison *comparison = analysis->comparison;
    bool any[VERDICT_FASTER + 1] = {0};
    array_for_each (function, &comparison->functions)
        any[function_change_finding(function)->verdict] |= function->blamed;
    if (comparison->whole.verdict == VERDICT_SLOWER ||
        (any[VERDICT_SLOWER] && analysis->gain < OUTWEIGHS * analysis->loss))
        return VERDICT_SLOWER;
    return any[VERDICT_FASTER] ? VERDICT_FASTER : comparison->whole.verdict;
}

static void withdraw_verdicts(struct comparison *comparison)
{
    comparison->whole.verdict = VERDICT_INCONCLUSIVE;
    array_for_each (function, &comparison->functions) {
        function->inclusive.verdict = function->self.verdict = VERDICT_INCONCLUSIVE;
        function->blamed = function->by_self = false;
        function->explained_by = NULL;
    }
}

/* For a comparison that found no change: null if it can rule one out. */
static const char *reason_for_doubt(struct comparison *comparison, const char *harness_remedy)
{
    double speed = comparison->machine_factor;
    if (comparison->timed)
        return comparison_keep_text(
            comparison,
            "No function's share changed, but the workload runs for a set time, so a change "
            "throughout would not show. To settle it, %s, and set the workload to fixed.",
            harness_remedy ?: "make it run a fixed number of iterations");
    size_t runs = MIN(comparison->base_runs, comparison->head_runs);
    const char *more_runs = comparison_keep_text(comparison, "repeat each side %zu times or more",
                                                 MAX(2 * runs, RUNS_THAT_SHOW_SPREAD));
    if (fabs(log(speed)) > USUAL_SPEED_WITHIN) {
        withdraw_verdicts(comparison);
        return comparison_keep_text(comparison,
                                    "Everything took %.0f%% %s time together, which may be the "
                                    "machine or the code. To settle it, %s.",
                                    100 * fabs(speed - 1), speed > 1 ? "more" : "less",
                                    comparison->interleaved ? more_runs : HOW_TO_SETTLE);
    }
    if (comparison->ruled_out <= SAME_RUN_WITHIN)
        return NULL;
    /* Their interval is wide for want of runs, and shrinks much faster than noise averages out. */
    if (comparison->interleaved && runs < RUNS_THAT_SHOW_SPREAD)
        return comparison_keep_text(
            comparison,
            "No change stands out, but so few runs cannot rule one out. To settle it, %s.",
            more_runs);
    return comparison_keep_text(
        comparison,
        "No change stands out, but noise could hide one worth %.0f%% of the run. To rule out "
        "%.0f%%, run each side about %.0f times as long, or as often.",
        100 * comparison->ruled_out, 100 * SAME_RUN_WITHIN,
        ceil(square(comparison->ruled_out / SAME_RUN_WITHIN)));
}

static const char *too_few_samples(struct comparison *comparison, double samples)
{
    enum { SAMPLES_FOR_A_VERDICT = 3000 };
    return comparison_keep_text(comparison,
                                "One side has only %.0f samples, too few to compare. Run longer: "
                                "%s samples, or 3 s of CPU time at the default rate, are a start.",
                                samples, format_count(SAMPLES_FOR_A_VERDICT).text);
}

struct error *compare_runs(struct runs base, struct runs head, const struct view_options *view,
                           enum workload workload, struct comparison *comparison)
{
    const struct runs sides[SIDES] = {base, head};
    *comparison = (struct comparison){
        .machine_factor = 1, .ruled_out = 1, .base_runs = base.count, .head_runs = head.count};
    string_table_init(&comparison->texts);
    AUTO(analysis_deinit)
    struct analysis analysis = {comparison, .machines_differ = machines_differ(sides)};
    struct paths *paths = &analysis.paths;
    TRY(paths_init(paths, sides, view));
    comparison->unit = keep(comparison, paths->unit);
    comparison->whole.base = paths->tree.items[0].total[BASE];
    comparison->whole.head = paths->tree.items[0].total[HEAD];
    comparison->timed = workload == WORKLOAD_TIMED;
    comparison->interleaved = runs_are_interleaved(sides);
    note_conditions(comparison, sides);
    double samples = samples_in(paths, paths->tree.items[0].total);
    if (samples < FEWEST_SAMPLES)
        comparison->reason = too_few_samples(comparison, samples);
    if (!samples)
        return NULL;

    paths_find_kernel(paths);
    AUTO_FREE struct function_sums *original = sum_functions(paths, NULL, IN_SCOPE);
    paths_undo_reshaping(paths);
    struct benchmarks benchmarks = find_benchmarks(paths);
    comparison->timed |= workload == WORKLOAD_AUTO && benchmarks.remedy;
    if (comparison->timed)
        compare_timed(&analysis, &benchmarks);
    else
        compare_fixed(&analysis);
    free(benchmarks.of_path);
    list_new_and_vanished(&analysis, original);

    if (comparison->reason) {
        withdraw_verdicts(comparison);
    } else if (!(comparison->verdict = verdict_of_blame(&analysis))) {
        comparison->reason = reason_for_doubt(comparison, benchmarks.remedy);
        comparison->verdict = comparison->reason ? VERDICT_INCONCLUSIVE : VERDICT_SAME;
    }
    array_sort(&comparison->functions, compare_functions);
    return NULL;
}
