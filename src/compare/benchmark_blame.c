#include "compare/benchmark_blame.h"

#include <math.h>

#include "compare/benchmark_estimate.h"
#include "compare/benchmark_samples.h"
#include "compare/blame.h"
#include "compare/statistics.h"
#include "results/results.h"

enum { MOST_PROFILED = 20, FUNCTIONS_OF_BENCHMARK = 60, FEWEST_SAMPLES = 100 };

/* The standard deviation of the logarithm of the factor between the sides' iterations. */
#define KNOWN_DEVIATION 0.005
#define MOST 0.5
#define NEARLY_ALL_OF_CHANGE 0.7
#define LEAST_LISTED_SHARE 0.02
/* Without pairs, a smaller change is not worth a look at the shares. */
#define LEAST_UNPAIRED_CHANGE 0.1

typedef __typeof__(((struct comparison *)0)->functions) function_list;

/* One benchmark's part of the profiles. */
struct scope_of_benchmark {
    struct paths paths; /* owns only its `self` and `runs` */
    struct noise noise;
    struct estimate cost; /* the change of the time that an iteration takes */
    double factor;        /* head's iterations in a run, against base's */
    function_list functions;
};

static void scope_deinit(struct scope_of_benchmark *scope)
{
    array_for_each (run, &scope->paths.runs)
        free(run->weights.items);
    free(scope->paths.runs.items);
    free(scope->paths.self);
    noise_deinit(&scope->noise);
    free(scope->functions.items);
}

/* A harness gives a benchmark more time in one run and less in the next, so its noise is learned
 * from its own samples alone. */
static struct paths paths_of_group(const struct paths *all, const uint32_t *of_path, uint32_t group)
{
    struct paths paths = *all;
    paths.self = xcalloc(all->tree.count, sizeof *paths.self);
    memset(paths.total, 0, sizeof paths.total);
    memset(&paths.runs, 0, sizeof paths.runs);
    for (path_id id = 0; id < all->tree.count; id++)
        for (enum side side = BASE; of_path[id] == group && side < SIDES; side++)
            paths.total[side] += paths.self[id][side] = all->self[id][side];
    array_for_each (run, &all->runs) {
        struct path_run part = {run->side, run->is_older, 0, run->sample_weight};
        array_for_each (weight, &run->weights) {
            if (of_path[weight->path] == group) {
                array_push(&part.weights, *weight);
                part.total += weight->weight;
            }
        }
        array_push(&paths.runs, part);
    }
    return paths;
}

/* Samples are of running code, so they cannot explain a benchmark that sleeps. */
static bool is_waiting(const struct comparison *comparison,
                       const struct benchmark_change *benchmark,
                       const struct scope_of_benchmark *scope)
{
    const struct paths *paths = &scope->paths;
    if (paths->has_waiting || strcmp(paths->unit, TIME_UNIT) != 0)
        return false;
    double change = fabs(scope->cost.change) / (1 + fmax(scope->cost.change, 0)) *
                    fmax(paths->total[BASE], paths->total[HEAD]);
    if (comparison->more_blocked * copysign(1, scope->cost.change) > MOST * change)
        return true;
    const struct estimate *measures = comparison->measures;
    double blocked = measures[MEASURE_WALL].head - measures[MEASURE_CPU].head;
    return fmin(benchmark->measured_time - paths->total[HEAD], blocked) > paths->total[HEAD];
}

static struct function_change *find_function(const function_list *functions, const char *name)
{
    array_for_each (function, functions)
        if (!strcmp(function->name, name))
            return function;
    return NULL;
}

/* A function that is most of its benchmark has too little beside it to stand out against. But the
 * harness has proven the change, and only the function's share of it is left to chance. */
static void blame_dominant_function(struct scope_of_benchmark *scope)
{
    const struct paths *paths = &scope->paths;
    AUTO_FREE struct function_sums *sums = sum_functions(paths, paths->self);
    for (string_id name = 1; name < paths->names.count; name++) {
        const double *owned = sums[name].owned;
        double expected = scope->factor * paths->total[BASE];
        double excess = (owned[HEAD] - scope->factor * owned[BASE]) / expected;
        if (excess / scope->cost.change < NEARLY_ALL_OF_CHANGE || !owned[BASE])
            continue;
        double share = sum_of_sides(owned) / sum_of_sides(paths->total);
        double variance = 0;
        for (enum side side = BASE; side < SIDES; side++)
            variance += share * fmax(1 - share, 0) *
                        (paths->sample_weights[side] / paths->total[side] +
                         scope->noise.dispersions[name][PART_OWNED]);
        double margin = PROVEN_ERRORS * sqrt(variance);
        struct function_change *function =
            find_function(&scope->functions, paths_name(paths, name));
        if (fabs(excess) < margin || !function)
            continue;
        double scale = paths->total[BASE] / sums[name].total[BASE];
        double part = excess / scope->cost.change;
        function->blamed = true;
        function->excess = excess * expected;
        function->inclusive.verdict = scope->cost.verdict;
        function->inclusive.change = scale * excess;
        function->inclusive.low =
            fmax(scale * (excess - hypot(margin, excess - part * scope->cost.low)), -1);
        function->inclusive.high =
            scale * (excess + hypot(margin, part * scope->cost.high - excess));
        function->finding = function->inclusive;
        return;
    }
}

/* Fills the scope's functions, and returns what their shares say of the benchmark. */
static struct share_evidence find_causes_of(struct comparison *comparison,
                                            const struct benchmark_change *benchmark,
                                            struct scope_of_benchmark *scope)
{
    const struct paths *paths = &scope->paths;
    bool is_proven = verdict_is_change(scope->cost.verdict);
    struct blame_options options = {
        machine_factor_of_change(paths->total, &scope->cost, KNOWN_DEVIATION), is_proven,
        benchmark->name, FUNCTIONS_OF_BENCHMARK};
    if (!is_proven)
        options.machine.variance = ANY_MACHINE_VARIANCE;
    scope->factor = options.machine.value;
    /* blame_functions() adds to the comparison's list, where these are merged in later. */
    const function_list others = comparison->functions;
    comparison->functions = (function_list){0};
    const struct share_evidence shares =
        blame_functions(comparison, paths, &scope->noise, paths->self, &options, &scope->factor);
    bool has_cause = false;
    array_for_each (function, &comparison->functions) {
        if (function->blamed && function->excess * scope->cost.change < 0)
            blame_withdraw_from(comparison, function);
        has_cause |= function->blamed;
    }
    scope->functions = comparison->functions;
    comparison->functions = others;
    if (!has_cause && is_proven)
        blame_dominant_function(scope);
    return shares;
}

/* Runs that were not paired leave much open. A function whose share shifted proves that the code
 * changed, and the interval then covers both that shift and what was measured. */
static void prove_by_shares(struct benchmark_change *benchmark, const struct estimate *cost,
                            const struct share_evidence *shares)
{
    struct estimate proven = *cost;
    proven.low = fmin(cost->change, shares->low);
    proven.high = fmax(cost->change, shares->high);
    estimate_judge(&proven, 0);
    if (shares->change * cost->change > 0 && verdict_is_change(proven.verdict))
        benchmark->estimate = benchmark_as_cost(benchmark, proven);
}

/* Nanoseconds of an iteration in base, or 0 where the figure does not tell. */
static double iteration_time(const struct benchmark_change *benchmark)
{
    return strcmp(benchmark->unit, TIME_UNIT) ? 0 : benchmark->estimate.base;
}

static void scale_to_iteration(struct function_change *function,
                               const struct scope_of_benchmark *scope, double time)
{
    double per_weight = time / scope->paths.total[BASE];
    struct estimate *estimates[] = {&function->inclusive, &function->self, &function->finding};
    for (size_t i = 0; i < LENGTH_OF(estimates); i++) {
        estimates[i]->base *= per_weight;
        estimates[i]->head *= per_weight / scope->factor;
    }
    function->excess *= per_weight / scope->factor;
    function->per_iteration = true;
}

/* The harness's own frames are around all of the benchmark, and do nothing themselves. */
static bool is_worth_listing(const struct function_change *function, double whole)
{
    double share = (function->inclusive.base + function->inclusive.head) / whole;
    double own_share = (function->self.base + function->self.head) / whole;
    return function->blamed || own_share >= LEAST_LISTED_SHARE ||
           (share >= LEAST_LISTED_SHARE && share <= 1 - LEAST_LISTED_SHARE);
}

/* A function is listed once: for the first benchmark that blames it, or else that has it. */
static void list_functions(struct comparison *comparison, struct benchmark_change *benchmark,
                           struct scope_of_benchmark *scope)
{
    double largest = 0;
    array_for_each (function, &scope->functions) {
        if (!is_worth_listing(function, sum_of_sides(scope->paths.total)))
            continue;
        if (iteration_time(benchmark))
            scale_to_iteration(function, scope, iteration_time(benchmark));
        if (function->blamed && fabs(function->excess) > largest) {
            largest = fabs(function->excess);
            benchmark->cause = function->name;
        }
        struct function_change *listed = find_function(&comparison->functions, function->name);
        if (!listed)
            array_push(&comparison->functions, *function);
        else if (function->blamed ? !listed->blamed : !listed->blamed && !listed->per_iteration)
            *listed = *function;
    }
}

static void explain(struct comparison *comparison, struct benchmark_change *benchmark,
                    struct scope_of_benchmark *scope, enum pairing pairing)
{
    const struct paths *paths = &scope->paths;
    scope->cost = benchmark_as_cost(benchmark, benchmark->estimate);
    double samples = paths_count_samples(paths, paths->total);
    if (is_waiting(comparison, benchmark, scope)) {
        benchmark->unexplained = "it waits, which samples of running code do not show";
        return;
    }
    benchmark->samples = samples;
    if (!(samples >= FEWEST_SAMPLES)) {
        benchmark->unexplained = "it has too few samples";
        return;
    }
    noise_init(&scope->noise, paths, pairing);
    const struct share_evidence shares = find_causes_of(comparison, benchmark, scope);
    if (!verdict_is_change(benchmark->estimate.verdict))
        prove_by_shares(benchmark, &scope->cost, &shares);
    if (!verdict_is_change(benchmark->estimate.verdict))
        return;
    list_functions(comparison, benchmark, scope);
    if (!benchmark->cause)
        benchmark->unexplained = "no single function stands out";
}

static bool is_worth_explaining(const struct comparison *comparison,
                                const struct benchmark_change *benchmark)
{
    const struct estimate *estimate = &benchmark->estimate;
    return estimate->base && estimate->head && benchmark_tells_time(benchmark) &&
           (verdict_is_change(estimate->verdict) ||
            (!comparison->pairing && fabs(estimate->change) >= LEAST_UNPAIRED_CHANGE));
}

/* Whether a benchmark that has no samples of its own changed as the function's share did. */
static bool supports_shift(const struct comparison *comparison, const struct paths *paths,
                           const struct benchmark_samples *samples,
                           const struct function_change *blamed)
{
    for (size_t i = 0; i < comparison->benchmarks.count; i++) {
        const struct benchmark_change *benchmark = &comparison->benchmarks.items[i];
        const struct benchmark_function *function = &samples->of_benchmark[i];
        if (benchmark->estimate.verdict != blamed->finding.verdict ||
            !benchmark_tells_time(benchmark))
            continue;
        if (!function->group ||
            (function->is_shared &&
             (!blamed->benchmark || !strcmp(blamed->benchmark, paths_name(paths, function->name)))))
            return true;
    }
    return false;
}

/* Those that got slower come first, then the larger change. */
static int compare_changes(const void *left, const void *right)
{
    const struct estimate *a = &(*(struct benchmark_change *const *)left)->estimate;
    const struct estimate *b = &(*(struct benchmark_change *const *)right)->estimate;
    return COMPARE(b->verdict == VERDICT_MORE, a->verdict == VERDICT_MORE)
               ?: COMPARE(fabs(b->change), fabs(a->change));
}

void blame_benchmarks(struct comparison *comparison, const struct paths *paths,
                      const struct harness_calls *calls, enum pairing pairing)
{
    AUTO(benchmark_samples_deinit)
    struct benchmark_samples samples = benchmark_samples_assign(comparison, paths, calls);
    array_for_each (function, &comparison->functions)
        if (function->blamed && !supports_shift(comparison, paths, &samples, function))
            blame_withdraw_from(comparison, function);

    AUTO_ARRAY(struct benchmark_change *) changed = {0};
    array_for_each (benchmark, &comparison->benchmarks)
        if (is_worth_explaining(comparison, benchmark))
            array_push(&changed, benchmark);
    array_sort(&changed, compare_changes);
    size_t profiled = 0;
    for (size_t i = 0; i < changed.count; i++) {
        struct benchmark_change *benchmark = changed.items[i];
        const struct benchmark_function *function =
            &samples.of_benchmark[benchmark - comparison->benchmarks.items];
        if (!function->group) {
            benchmark->unexplained =
                "no samples can be assigned to it, as no function has its name";
        } else if (function->is_shared) {
            benchmark->unexplained = comparison_keep_text(
                comparison, "no samples can be assigned to it, as other benchmarks run %.100s too",
                paths_name(paths, function->name));
        } else if (profiled++ >= MOST_PROFILED) {
            benchmark->unexplained = "only the largest changes are looked into";
        } else {
            AUTO(scope_deinit)
            struct scope_of_benchmark scope = {
                paths_of_group(paths, samples.of_path, function->group)};
            explain(comparison, benchmark, &scope, pairing);
        }
        if (!verdict_is_change(benchmark->estimate.verdict))
            benchmark->unexplained = NULL;
        if (function->is_whole_run && benchmark->cause)
            comparison_add_note(comparison, "No function has the only benchmark's name, so all "
                                            "samples count for it, with those of setting up.");
    }
}
