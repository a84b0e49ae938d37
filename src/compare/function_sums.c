#include "compare/function_sums.h"

struct function_sums *sum_functions(const struct paths *paths, const side_weights *weights)
{
    struct function_sums *sums = xcalloc(paths->names.count, sizeof *sums);
    AUTO_FREE side_weights *totals = xcalloc(paths->tree.count, sizeof *totals);
    for (size_t id = paths->tree.count; id--;) {
        const struct path *path = &paths->tree.items[id];
        struct function_sums *function = &sums[path->name];
        for (enum side side = BASE; side < SIDES; side++) {
            totals[id][side] += weights[id][side];
            function->self[side] += weights[id][side];
            function->total[side] += path->outermost || !id ? totals[id][side] : 0;
            sums[path->owner].owned[side] += weights[id][side];
            sums[path->owner].unmatched[side] += path->unmatched ? weights[id][side] : 0;
            totals[path->parent][side] += id ? totals[id][side] : 0;
        }
        if (!function->heaviest ||
            sum_of_sides(totals[id]) >= sum_of_sides(totals[function->heaviest]))
            function->heaviest = (path_id)id;
    }
    return sums;
}

static int compare_weights(const void *left, const void *right, void *context)
{
    const struct function_sums *sums = context;
    string_id a = *(const string_id *)left;
    string_id b = *(const string_id *)right;
    return COMPARE(sum_of_sides(sums[b].total), sum_of_sides(sums[a].total)) ?: COMPARE(a, b);
}

string_id *heaviest_first(const struct function_sums *sums, size_t count)
{
    string_id *names = xcalloc(count, sizeof *names);
    size_t found = 0;
    for (string_id name = 1; name < count; name++)
        if (sum_of_sides(sums[name].total))
            names[found++] = name;
    qsort_r(names, found, sizeof *names, compare_weights, (void *)sums);
    return names;
}
