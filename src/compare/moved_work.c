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

static double change_along(const struct move *move, const side_weights weights)
{
    return move->direction * (weights[HEAD] - move->machine.value * weights[BASE]);
}

/* The part's weight by the function that owns it, and by the one that called the part. */
struct breakdown {
    side_weights by_owner, by_caller;
};

static struct breakdown *break_down(const struct scope *scope, struct function_part function)
{
    const struct paths *paths = scope->paths;
    AUTO_FREE bool *selected = paths_select(paths, function);
    AUTO_FREE string_id *callers = xcalloc(paths->tree.count, sizeof *callers);
    struct breakdown *parts = xcalloc(paths->names.count, sizeof *parts);
    for (path_id id = 0; id < paths->tree.count; id++) {
        const struct path *path = &paths->tree.items[id];
        if (!selected[id])
            continue;
        callers[id] =
            selected[path->parent] ? callers[path->parent] : paths->tree.items[path->parent].owner;
        for (enum side side = BASE; side < SIDES; side++) {
            parts[path->owner].by_owner[side] += scope->weights[id][side];
            parts[callers[id]].by_caller[side] += scope->weights[id][side];
        }
    }
    return parts;
}

bool restore_moved_work(const struct scope *scope, struct function_part function,
                        side_weights weights)
{
    /* Not the factor that the profiles show, which moved work distorts. */
    struct machine_factor machine = scope->machine;
    machine.variance = fmin(machine.variance, LARGEST_MACHINE_VARIANCE);
    double excess = weights[HEAD] - machine.value * weights[BASE];
    const struct move move = {scope, machine, excess > 0 ? 1 : -1};

    /* Inlining moves work between a function's own code and its callees'. */
    const struct function_sums *own = &scope->sums[function.name];
    double moved = function.part == PART_OWNED ? opposite_change(&move, own->total, own->owned) : 0;
    AUTO_FREE struct breakdown *parts = break_down(scope, function);
    for (string_id name = 0; name < scope->paths->names.count; name++) {
        const struct function_sums *other = &scope->sums[name];
        /* Seen from the callee, that is between it and its caller's own code. */
        double change = change_along(&move, parts[name].by_caller);
        if (change > 0 && name != function.name)
            moved += fmin(change, opposite_change(&move, other->owned, other->unmatched));
        /* The same function does the same work, but is now reached through this one. */
        change = change_along(&move, parts[name].by_owner);
        if (change > 0 && function.part == PART_TOTAL)
            moved += fmin(change, opposite_change(&move, other->owned, parts[name].by_owner));
    }

    moved = fmin(moved, fabs(excess));
    if (excess > 0)
        weights[BASE] += moved / machine.value;
    else
        weights[HEAD] += moved;
    return moved > 0;
}
