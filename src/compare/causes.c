#include "compare/causes.h"

#include <math.h>

#include "compare/statistics.h"

enum { MOST_CAUSES = 8, MOST_CANDIDATES = 256 };

/* A cause changes the run by this much, and by this part of what the largest one does. */
#define LEAST_PART_OF_RUN 0.01
#define LEAST_PART_OF_LARGEST 0.2
/* With no help from what is usual for machines. */
#define LEAST_ERRORS_OF_SHARE 2.5
/* Scores are twice a log-likelihood. Those within this, and this part, fit equally well. */
#define TIED_SCORE 3.0
#define TIED_PART_OF_SCORE 0.02
#define NEARLY_ALL 0.9

struct candidate {
    struct cause cause;
    double score;
    uint32_t depth;
    bool is_inlined;
};

struct search {
    const struct scope *scope;
    bool is_change_known;
    side_weights *rest; /* by path: what no cause has taken yet */
    side_weights rest_total;
    side_weights moved; /* work that the causes took over from the rest */
    double least_excess;
};

static struct shift test_against_rest(const struct search *search, const struct cause *cause,
                                      struct machine_factor prior)
{
    const struct noise *noise = search->scope->noise;
    const side_weights others = {search->rest_total[BASE] - cause->weights[BASE],
                                 search->rest_total[HEAD] - cause->weights[HEAD]};
    return noise_test(noise, noise->dispersions[cause->function.name][cause->function.part],
                      cause->weights, noise_machine_factor(noise, prior, others));
}

/* Sets the score, which is 0 for a part that has not changed. */
static void set_score(const struct search *search, struct candidate *candidate)
{
    struct cause *cause = &candidate->cause;
    cause->shift = test_against_rest(search, cause, search->scope->machine);
    bool has_changed = fabs(cause->shift.errors) >= PROVEN_ERRORS &&
                       fabs(cause->shift.excess) >= search->least_excess;
    if (has_changed && !search->is_change_known) {
        const struct machine_factor any = {1, ANY_MACHINE_VARIANCE};
        double errors = test_against_rest(search, cause, any).errors;
        has_changed = errors * copysign(1, cause->shift.errors) >= LEAST_ERRORS_OF_SHARE;
    }
    /* Where one part growing fits as well as the other shrinking, the first is named. */
    double preference = cause->shift.excess > 0 ? TIED_SCORE / 2 : 0;
    double score = square(cause->shift.errors);
    /* An inlined function that only passes the work on yields to the one that it is part of. */
    if (candidate->is_inlined && cause->function.part == PART_TOTAL)
        preference -= 2 * (TIED_SCORE + TIED_PART_OF_SCORE * score);
    candidate->score = has_changed ? score + preference : 0;
}

static const double *weights_of(const struct function_sums *sums, struct function_part function)
{
    return function.part == PART_OWNED ? sums[function.name].owned : sums[function.name].total;
}

static int compare_scores(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return COMPARE(b->score, a->score) ?: COMPARE(b->depth, a->depth);
}

static bool is_tied(double score, double best)
{
    return score && score >= best * (1 - TIED_PART_OF_SCORE) - TIED_SCORE;
}

typedef ARRAY(struct candidate) candidates;

/* The parts that changed, best first. */
static candidates list_candidates(const struct search *search, const struct function_sums *sums)
{
    const struct paths *paths = search->scope->paths;
    candidates list = {0};
    for (string_id name = 0; name < paths->names.count; name++) {
        for (enum part part = 0; part < (paths->is_own[name] ? PARTS : PART_TOTAL); part++) {
            const struct function_part function = {name, part};
            const double *weights = weights_of(sums, function);
            const struct path *path = &paths->tree.items[sums[name].heaviest];
            struct candidate candidate = {
                {function, {weights[BASE], weights[HEAD]}}, 0, path->depth, path->inlined};
            /* One that only one side has is part of its caller's own code. */
            const double *total = search->scope->sums[name].total;
            if (sum_of_sides(weights) && total[BASE] && total[HEAD])
                set_score(search, &candidate);
            if (candidate.score)
                array_push(&list, candidate);
        }
    }
    array_sort(&list, compare_scores);

    /* Looking for moved work takes a pass over the tree, and can only lower a score. */
    double best = 0;
    size_t count = 0;
    for (; count < MIN(list.count, MOST_CANDIDATES) && is_tied(list.items[count].score, best);
         count++) {
        struct candidate *candidate = &list.items[count];
        struct cause *cause = &candidate->cause;
        if (restore_moved_work(search->scope, cause->function, cause->weights))
            set_score(search, candidate);
        best = fmax(best, candidate->score);
    }
    list.count = count;
    array_sort(&list, compare_scores);
    return list;
}

static bool is_narrower(const struct candidate *candidate, const struct candidate *other)
{
    return (COMPARE(sum_of_sides(other->cause.weights), sum_of_sides(candidate->cause.weights))
                ?: COMPARE(candidate->depth, other->depth)
                ?: COMPARE(other->cause.function.part, candidate->cause.function.part)) > 0;
}

/* A wrapper explains as much as what it wraps, so the narrowest of the tied parts wins. */
static const struct candidate *narrow_down(const struct search *search, const candidates *list,
                                           const struct function_sums *sums)
{
    const struct paths *paths = search->scope->paths;
    const struct candidate *best = list->items;
    AUTO_FREE bool *selected = paths_select(paths, best->cause.function);
    AUTO_FREE side_weights *weights = xcalloc(paths->tree.count, sizeof *weights);
    for (path_id id = 0; id < paths->tree.count; id++)
        if (selected[id])
            memcpy(weights[id], search->rest[id], sizeof *weights);
    AUTO_FREE struct function_sums *within = sum_functions(paths, weights);

    const struct candidate *narrowest = best;
    array_for_each (other, list) {
        struct function_part function = other->cause.function;
        bool is_within = sum_of_sides(weights_of(within, function)) >=
                         NEARLY_ALL * sum_of_sides(weights_of(sums, function));
        if (is_within && is_tied(other->score, best->score) && is_narrower(other, narrowest))
            narrowest = other;
    }
    return narrowest;
}

/* Whether "everything changed" explains as much as the best part does. */
static bool is_spread(const struct search *search, const struct candidate *chosen)
{
    const struct noise *noise = search->scope->noise;
    double errors =
        noise_test(noise, noise->usual_dispersion, search->rest_total, search->scope->machine)
            .errors;
    bool is_whole_program =
        sum_of_sides(chosen->cause.weights) >= NEARLY_ALL * sum_of_sides(search->rest_total);
    if (is_whole_program && chosen->cause.function.part == PART_OWNED)
        return false;
    return search->is_change_known && errors * chosen->cause.shift.errors > 0 &&
           is_tied(square(errors) + TIED_SCORE / 2, chosen->score);
}

static bool take_next_cause(struct search *search, struct causes *causes)
{
    const struct paths *paths = search->scope->paths;
    AUTO_FREE struct function_sums *sums = sum_functions(paths, search->rest);
    for (enum side side = BASE; side < SIDES; side++)
        search->rest_total[side] = fmax(sums[0].total[side] - search->moved[side], 0);
    if (causes->found.count == MOST_CAUSES)
        return false;
    AUTO_FREE candidates list = list_candidates(search, sums);
    if (!list.count || !list.items[0].score)
        return false;
    const struct candidate *chosen = narrow_down(search, &list, sums);
    if (is_spread(search, chosen))
        return false;

    array_push(&causes->found, chosen->cause);
    for (enum side side = BASE; side < SIDES; side++)
        search->moved[side] +=
            chosen->cause.weights[side] - weights_of(sums, chosen->cause.function)[side];
    search->least_excess =
        fmax(search->least_excess, LEAST_PART_OF_LARGEST * fabs(chosen->cause.shift.excess));
    AUTO_FREE bool *selected = paths_select(paths, chosen->cause.function);
    for (path_id id = 0; id < paths->tree.count; id++) {
        if (selected[id] && !causes->of_path[id]) {
            causes->of_path[id] = (uint8_t)causes->found.count;
            search->rest[id][BASE] = search->rest[id][HEAD] = 0;
        }
    }
    return true;
}

struct causes find_causes(const struct scope *scope, bool is_change_known)
{
    size_t count = scope->paths->tree.count;
    struct causes causes = {.of_path = xcalloc(count, sizeof *causes.of_path)};
    AUTO_FREE side_weights *rest = xcalloc(count, sizeof *rest);
    memcpy(rest, scope->weights, count * sizeof *rest);
    struct search search = {scope, is_change_known, rest,
                            .least_excess = LEAST_PART_OF_RUN * scope->sums[0].total[BASE]};
    while (take_next_cause(&search, &causes))
        ;

    const struct noise *noise = scope->noise;
    causes.machine = noise_machine_factor(noise, scope->machine, search.rest_total);
    /* Without a cause, the rest is what changed, and says nothing of the machine. */
    if (is_change_known && !causes.found.count)
        causes.machine.value = scope->machine.value;
    else if (!is_change_known && search.rest_total[BASE] && search.rest_total[HEAD])
        causes.machine.value = search.rest_total[HEAD] / search.rest_total[BASE];
    array_for_each (cause, &causes.found)
        cause->shift =
            noise_test(noise, noise->dispersions[cause->function.name][cause->function.part],
                       cause->weights, causes.machine);
    return causes;
}

void causes_deinit(struct causes *causes)
{
    free(causes->found.items);
    free(causes->of_path);
}
