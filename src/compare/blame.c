#include "compare/blame.h"

#include <math.h>

#include "compare/statistics.h"

#define FUNCTION_SAME_WITHIN 0.25
#define NEARLY_ALL 0.9
#define MOST 0.5
#define LEAST_EXPLAINED 0.1
#define ERRORS_AT_95_PERCENT 2.0

struct blame {
    struct comparison *comparison;
    const struct blame_options *options;
    struct scope scope;
    struct causes causes;
    struct function_sums *rest; /* of the paths that no cause has */
    string_id *blamed;          /* by cause: the function that is named for it */
    uint8_t *main_cause;        /* by name: the cause that holds most of the function, from 1 */
};

static void blame_deinit(struct blame *blame)
{
    causes_deinit(&blame->causes);
    free(blame->rest);
    free(blame->blamed);
    free(blame->main_cause);
}

static const char *keep_name(const struct blame *blame, string_id name)
{
    return comparison_keep_text(blame->comparison, "%s", paths_name(blame->scope.paths, name));
}

static double excess_of(const struct blame *blame, const side_weights weights)
{
    return weights[HEAD] - blame->causes.machine.value * weights[BASE];
}

/* The shift as a part of `reference`, which is a weight in base; of the run if that is 0. */
static struct estimate relative(const struct blame *blame, const struct shift *shift,
                                double reference, const side_weights measured)
{
    double expected =
        blame->causes.machine.value * (reference ?: blame->scope.sums[0].total[BASE] ?: 1);
    return (struct estimate){
        VERDICT_INCONCLUSIVE,
        fmin(shift->excess / expected, UNBOUNDED_CHANGE),
        fmin(shift->low / expected, UNBOUNDED_CHANGE),
        fmin(shift->high / expected, UNBOUNDED_CHANGE),
        measured[BASE],
        measured[HEAD],
    };
}

static enum verdict direction_of(const struct cause *cause)
{
    return cause->shift.excess > 0 ? VERDICT_MORE : VERDICT_LESS;
}

static struct shift test(const struct blame *blame, struct function_part function,
                         const side_weights weights)
{
    const struct noise *noise = blame->scope.noise;
    return noise_test(noise, noise->dispersions[function.name][function.part], weights,
                      blame->causes.machine);
}

/* A function that is not blamed is `same` or `inconclusive`, by what it holds besides the causes.
 */
static struct estimate describe_part(const struct blame *blame, struct function_part function,
                                     const side_weights measured, const side_weights unblamed,
                                     bool *moved)
{
    side_weights weights = {measured[BASE], measured[HEAD]};
    struct shift shift = test(blame, function, weights);
    if (fabs(shift.errors) >= PROVEN_ERRORS &&
        restore_moved_work(&blame->scope, function, weights)) {
        shift = test(blame, function, weights);
        *moved |= fabs(shift.excess) < MOST * fabs(excess_of(blame, measured));
    }
    struct estimate estimate = relative(blame, &shift, weights[BASE], measured);

    bool has_cause = sum_of_sides(unblamed) < sum_of_sides(measured);
    const struct shift rest = has_cause ? test(blame, function, unblamed) : shift;
    if (!blame->comparison->timed && weights[BASE] && fabs(rest.errors) < PROVEN_ERRORS &&
        fmax(-rest.low, rest.high) <= FUNCTION_SAME_WITHIN * shift.expected)
        estimate.verdict = VERDICT_SAME;
    return estimate;
}

/* Of the cause's paths, by `unmatched` or by `external_call`: the one that went furthest in the
 * cause's direction, if together they hold most of the change. */
static string_id main_part(const struct blame *blame, size_t index, bool by_external_call,
                           side_weights all)
{
    const struct paths *paths = blame->scope.paths;
    size_t count = by_external_call ? paths->external_calls.count : paths->names.count;
    AUTO_FREE double *changes = xcalloc(count, sizeof *changes);
    const struct cause *cause = &blame->causes.found.items[index];
    for (path_id id = 0; id < paths->tree.count; id++) {
        const struct path *path = &paths->tree.items[id];
        string_id key = by_external_call ? path->external_call : path->unmatched;
        if (!key || blame->causes.of_path[id] != index + 1 || path->owner != cause->function.name)
            continue;
        changes[key] += excess_of(blame, blame->scope.weights[id]) / cause->shift.excess;
        all[BASE] += blame->scope.weights[id][BASE];
        all[HEAD] += blame->scope.weights[id][HEAD];
    }
    string_id largest = 0;
    for (string_id key = 1; key < count; key++)
        largest = changes[key] > changes[largest] ? key : largest;
    double held = by_external_call ? changes[largest] : excess_of(blame, all) / cause->shift.excess;
    return held > MOST ? largest : 0;
}

static void mark_blamed(const struct blame *blame, size_t index, struct function_change *function)
{
    const struct cause *cause = &blame->causes.found.items[index];
    const struct function_sums *sums = &blame->scope.sums[blame->blamed[index]];
    side_weights weights = {cause->weights[BASE], cause->weights[HEAD]};
    double inclusive_base = fmax(sums->total[BASE], weights[BASE]);
    if (blame->blamed[index] != cause->function.name) {
        weights[BASE] = weights[HEAD] = 0;
        main_part(blame, index, false, weights);
        inclusive_base = weights[BASE];
    }
    function->blamed = true;
    function->moved = false;
    function->explained_by = NULL;
    function->excess = cause->shift.excess;
    function->finding = relative(blame, &cause->shift, weights[BASE], weights);
    function->inclusive = relative(blame, &cause->shift, inclusive_base, sums->total);
    function->finding.verdict = function->inclusive.verdict = direction_of(cause);

    string_id external_call = main_part(blame, index, true, (side_weights){0});
    if (external_call)
        function->through = comparison_keep_text(
            blame->comparison, "%s",
            string_table_text(&blame->scope.paths->external_calls, external_call));
    else if (excess_of(blame, sums->self) / cause->shift.excess > MOST)
        function->self.verdict = direction_of(cause);
}

/* A function within a cause shares its verdict, and a caller is the same but for it. */
static void mark_explained(const struct blame *blame, string_id name,
                           struct function_change *function)
{
    const struct function_sums *sums = &blame->scope.sums[name];
    double explained = 1 - sum_of_sides(blame->rest[name].total) / sum_of_sides(sums->total);
    if (!blame->main_cause[name] || explained < LEAST_EXPLAINED)
        return;
    size_t index = blame->main_cause[name] - 1;
    const struct cause *cause = &blame->causes.found.items[index];
    function->explained_by = keep_name(blame, blame->blamed[index]);
    const struct path *tree = blame->scope.paths->tree.items;
    path_id top = blame->scope.sums[cause->function.name].heaviest;
    if (explained < NEARLY_ALL || tree[sums->heaviest].depth <= tree[top].depth)
        return;
    struct estimate *time = &function->inclusive;
    bool follows = direction_of(cause) == VERDICT_MORE ? time->low > 0 : time->high < 0;
    time->verdict = follows ? direction_of(cause) : VERDICT_INCONCLUSIVE;
}

static double weight_of(const struct function_change *function)
{
    return function->inclusive.base + function->inclusive.head;
}

/* A function that several benchmarks call is listed once: where it is blamed, or else heaviest. */
static void list(struct comparison *comparison, const struct function_change *function)
{
    array_for_each (listed, &comparison->functions) {
        if (listed->name != function->name)
            continue;
        if ((COMPARE(function->blamed, listed->blamed)
                 ?: COMPARE(weight_of(function), weight_of(listed))) > 0)
            *listed = *function;
        return;
    }
    array_push(&comparison->functions, *function);
}

/* Whether the caller of a function that only one side has did enough work on the other side to hold
 * it there. A new function's callees go by the outermost new one. */
static bool fits_in_caller(const struct blame *blame, const struct path *path)
{
    const double *total = blame->scope.sums[path->unmatched ?: path->name].total;
    const double *caller = blame->scope.sums[path->owner].total;
    double factor = blame->causes.machine.value;
    return total[HEAD] ? factor * caller[BASE] > MOST * total[HEAD]
                       : caller[HEAD] > MOST * factor * total[BASE];
}

/* For a function that only one side has: whether its caller, which owns its work on both sides, has
 * hardly changed. */
static bool has_only_changed_name(const struct blame *blame, string_id name)
{
    const struct paths *paths = blame->scope.paths;
    const struct function_sums *sums = &blame->scope.sums[name];
    const struct shift shift = test(blame, (struct function_part){name, PART_TOTAL}, sums->total);
    const struct path *path = &paths->tree.items[sums->heaviest];
    return paths->is_own[name] && fabs(shift.errors) >= PROVEN_ERRORS &&
           fits_in_caller(blame, path) &&
           excess_of(blame, blame->rest[path->owner].owned) / shift.excess < MOST;
}

static struct function_change describe_function(const struct blame *blame, string_id name)
{
    const struct function_sums *sums = &blame->scope.sums[name];
    const struct function_sums *rest = &blame->rest[name];
    struct function_change function = {
        .name = keep_name(blame, name),
        .presence = !sums->total[BASE]   ? PRESENT_IN_HEAD
                    : !sums->total[HEAD] ? PRESENT_IN_BASE
                                         : PRESENT_IN_BOTH,
        .is_own = blame->scope.paths->is_own[name],
        .benchmark = blame->options->benchmark,
    };
    function.inclusive = describe_part(blame, (struct function_part){name, PART_TOTAL}, sums->total,
                                       rest->total, &function.moved);
    bool self_moved = false;
    function.self = describe_part(blame, (struct function_part){name, PART_OWNED}, sums->self,
                                  rest->self, &self_moved);
    function.moved |= self_moved && sum_of_sides(sums->self) > MOST * sum_of_sides(sums->total);
    function.moved |= function.presence != PRESENT_IN_BOTH && has_only_changed_name(blame, name);
    mark_explained(blame, name, &function);
    return function;
}

static void sum_by_cause(struct blame *blame)
{
    const struct paths *paths = blame->scope.paths;
    blame->main_cause = xcalloc(paths->names.count, sizeof *blame->main_cause);
    AUTO_FREE double *most = xcalloc(paths->names.count, sizeof *most);
    AUTO_FREE side_weights *weights = xcalloc(paths->tree.count, sizeof *weights);
    for (size_t cause = 0; cause <= blame->causes.found.count; cause++) {
        for (path_id id = 0; id < paths->tree.count; id++)
            for (enum side side = BASE; side < SIDES; side++)
                weights[id][side] =
                    blame->causes.of_path[id] == cause ? blame->scope.weights[id][side] : 0;
        AUTO_FREE struct function_sums *sums = sum_functions(paths, weights);
        for (string_id name = 0; cause && name < paths->names.count; name++) {
            if (sum_of_sides(sums[name].total) > most[name]) {
                most[name] = sum_of_sides(sums[name].total);
                blame->main_cause[name] = (uint8_t)cause;
            }
        }
        if (!cause)
            blame->rest = TAKE(sums);
    }
}

/* The largest shift of one function's share that sampling alone leaves open, at 95%. */
static double undetected_shift(const struct blame *blame)
{
    const struct paths *paths = blame->scope.paths;
    const double *whole = blame->scope.sums[0].total;
    double largest = 0;
    for (string_id name = 1; whole[BASE] && whole[HEAD] && name < paths->names.count; name++) {
        const double *owned = blame->scope.sums[name].owned;
        double variance = 0;
        for (enum side side = BASE; side < SIDES; side++)
            variance += owned[side] / whole[side] * fmax(1 - owned[side] / whole[side], 0) *
                        paths->sample_weights[side] / whole[side];
        side_weights weights = {owned[BASE], owned[HEAD]};
        const struct function_part function = {name, PART_OWNED};
        if (fabs(test(blame, function, weights).errors) >= PROVEN_ERRORS)
            restore_moved_work(&blame->scope, function, weights);
        largest = fmax(largest, fabs(excess_of(blame, weights)) / whole[HEAD] +
                                    ERRORS_AT_95_PERCENT * sqrt(variance));
    }
    double samples = paths_count_samples(paths, whole);
    return fmax(largest, samples ? ERRORS_AT_95_PERCENT * sqrt(2 / samples) : 1);
}

static struct share_evidence sum_up(const struct blame *blame)
{
    struct share_evidence shares = {.undetected = undetected_shift(blame)};
    double expected = blame->causes.machine.value * blame->scope.sums[0].total[BASE];
    array_for_each (cause, &blame->causes.found) {
        shares.change += cause->shift.excess / expected;
        shares.low += square((cause->shift.excess - cause->shift.low) / expected);
        shares.high += square((cause->shift.high - cause->shift.excess) / expected);
    }
    shares.low = shares.change - sqrt(shares.low);
    shares.high = shares.change + sqrt(shares.high);
    return shares;
}

struct share_evidence blame_functions(struct comparison *comparison, const struct paths *paths,
                                      const struct noise *noise, const side_weights *weights,
                                      const struct blame_options *options, double *machine_factor)
{
    if (comparison->frames_differ)
        return (struct share_evidence){0};
    AUTO_FREE struct function_sums *sums = sum_functions(paths, weights);
    AUTO(blame_deinit)
    struct blame blame = {comparison, options, {paths, noise, weights, sums, options->machine}};
    blame.causes = find_causes(&blame.scope, options->is_change_known);
    *machine_factor = blame.causes.machine.value;
    sum_by_cause(&blame);

    size_t count = blame.causes.found.count;
    blame.blamed = xcalloc(count, sizeof *blame.blamed);
    for (size_t i = 0; i < count; i++)
        blame.blamed[i] = main_part(&blame, i, false, (side_weights){0})
                              ?: blame.causes.found.items[i].function.name;
    for (size_t i = 0; i < count; i++) {
        if (!blame.blamed[i])
            continue;
        struct function_change function = describe_function(&blame, blame.blamed[i]);
        mark_blamed(&blame, i, &function);
        list(comparison, &function);
    }
    AUTO_FREE string_id *names = heaviest_first(sums, paths->names.count);
    for (size_t rank = 0; names[rank] && rank < options->most_functions; rank++) {
        const struct function_change function = describe_function(&blame, names[rank]);
        list(comparison, &function);
    }
    return sum_up(&blame);
}

static void withdraw_verdicts(struct function_change *function)
{
    function->inclusive.verdict = function->self.verdict = VERDICT_INCONCLUSIVE;
    function->blamed = false;
    function->explained_by = function->through = NULL;
}

void blame_withdraw_from(struct comparison *comparison, struct function_change *blamed)
{
    array_for_each (function, &comparison->functions)
        if (function == blamed || function->explained_by == blamed->name)
            withdraw_verdicts(function);
}

void blame_withdraw(struct comparison *comparison)
{
    array_for_each (function, &comparison->functions)
        if (function->blamed || function->explained_by)
            withdraw_verdicts(function);
}

static int compare_functions(const void *left, const void *right, void *verdict)
{
    const struct function_change *a = left;
    const struct function_change *b = right;
    enum verdict first = *(enum verdict *)verdict;
    if (a->blamed && b->blamed)
        return COMPARE(b->finding.verdict == first, a->finding.verdict == first)
                   ?: COMPARE(fabs(b->excess), fabs(a->excess))
                   ?: strcmp(a->name, b->name);
    return COMPARE(b->blamed, a->blamed)
               ?: COMPARE(weight_of(b), weight_of(a))
               ?: strcmp(a->name, b->name);
}

void blame_sort(struct comparison *comparison, enum verdict verdict)
{
    if (comparison->functions.count)
        qsort_r(comparison->functions.items, comparison->functions.count,
                sizeof *comparison->functions.items, compare_functions, &verdict);
}
