#include "compare/function_sums.h"

struct function_sums *sum_functions(const struct paths *paths, const uint8_t *roles, enum role role)
{
    struct function_sums *sums = xcalloc(paths->names.count, sizeof *sums);
    AUTO_FREE double(*totals)[SIDES] = xcalloc(paths->tree.count, sizeof *totals);
    for (size_t id = paths->tree.count; id--;) {
        const struct path *path = &paths->tree.items[id];
        struct function_sums *function = &sums[path->name];
        for (enum side side = BASE; side < SIDES; side++) {
            double self = !roles || roles[id] & role ? path->self[side] : 0;
            totals[id][side] += self;
            function->self[side] += self;
            function->total[side] += path->outermost || !id ? totals[id][side] : 0;
            totals[path->parent][side] += id ? totals[id][side] : 0;
        }
        if (!function->heaviest || both(totals[id]) >= both(totals[function->heaviest]))
            function->heaviest = (path_id)id;
    }
    return sums;
}

static int compare_weights(const void *left, const void *right, void *context)
{
    const struct function_sums *sums = context;
    string_id a = *(const string_id *)left;
    string_id b = *(const string_id *)right;
    return COMPARE(both(sums[b].total), both(sums[a].total)) ?: COMPARE(a, b);
}

string_id *heaviest_first(const struct function_sums *sums, size_t count)
{
    string_id *names = xcalloc(count, sizeof *names);
    size_t found = 0;
    for (string_id name = 1; name < count; name++)
        if (both(sums[name].total))
            names[found++] = name;
    qsort_r(names, found, sizeof *names, compare_weights, (void *)sums);
    return names;
}
