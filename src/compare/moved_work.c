#include "compare/moved_work.h"

#include <math.h>

/* Fewer than a change needs, since taking noise for a move only makes blame more careful. */
#define ERRORS_OF_A_MOVE 3.0
/* Code that has lost half of its time has lost work, on any machine. */
#define LARGEST_MACHINE_VARIANCE 0.02

bool *paths_select(const struct paths *paths, struct function_part function)
{
    bool *selected = xcalloc(paths->tree.count, sizeof *selected);
    for (path_id id = 0; id < paths->tree.count; id++) {
        const struct path *path = &paths->tree.items[id];
        selected[id] = function.part == PART_OWNED
                           ? path->owner == function.name
                           : path->name == function.name || selected[path->parent];
    }
    return selected;
}

struct move {
    const struct scope *scope;
    struct machine_factor machine;
    double direction; /* 1 if the part grew, else -1 */
};

/* How much these weights changed against the part's direction, if that is beyond chance. */
static double opposite_change(const struct move *move, const side_weights all,
                              const side_weights except)
{
    const struct noise *noise = move->scope->noise;
    const side_weights weights = {fmax(all[BASE] - except[BASE], 0),
                                  fmax(all[HEAD] - except[HEAD], 0)};
    struct shift shift = noise_test(noise, noise->usual_dispersion, weights, move->machine);
    return -move->direction * shift.errors > ERRORS_OF_A_MOVE ? fabs(shift.excess) : 0;
}

/* The same functions do the same work, but are now reached through this one, or no longer. */
static double moved_between_callers(const struct move *move, struct function_part function)
{
    const struct scope *scope = move->scope;
    const struct paths *paths = scope->paths;
    AUTO_FREE bool *selected = paths_select(paths, function);
    AUTO_FREE side_weights *within = xcalloc(paths->names.count, sizeof *within);
    for (path_id id = 0; id < paths->tree.count; id++)
        for (enum side side = BASE; selected[id] && side < SIDES; side++)
            within[paths->tree.items[id].owner][side] += scope->weights[id][side];
    double moved = 0;
    for (string_id owner = 0; owner < paths->names.count; owner++) {
        double change =
            move->direction * (within[owner][HEAD] - move->machine.value * within[owner][BASE]);
        if (change > 0)
            moved += fmin(change, opposite_change(move, scope->sums[owner].owned, within[owner]));
    }
    return moved;
}

bool restore_moved_work(const struct scope *scope, struct function_part function, side_weights weights)
{
    /* Not the factor that the profiles show, which moved work distorts. */
    struct machine_factor machine = scope->machine;
    machine.variance = fmin(machine.variance, LARGEST_MACHINE_VARIANCE);
    const struct path *tree = scope->paths->tree.items;
    const struct function_sums *sums = &scope->sums[function.name];
    double excess = weights[HEAD] - machine.value * weights[BASE];
    const struct move move = {scope, machine, excess > 0 ? 1 : -1};

    /* Inlining moves work between a function's own code and its callees', or its caller's. */
    double moved = function.part == PART_OWNED ? opposite_change(&move, sums->total, sums->owned)
                                               : moved_between_callers(&move, function);
    string_id caller = tree[tree[sums->heaviest].parent].owner;
    if (caller != function.name)
        moved += opposite_change(&move, scope->sums[caller].owned, (side_weights){0});

    moved = fmin(moved, fabs(excess));
    if (excess > 0)
        weights[BASE] += moved / machine.value;
    else
        weights[HEAD] += moved;
    return moved > 0;
}
