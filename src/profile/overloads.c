#include "profile/overloads.h"

#include "base/demangle.h"
#include "base/file.h"
#include "base/text.h"

enum {
    LEAST_HOT_SHARE = 200, /* one in so many */
    LONGEST_SYMBOL = 128,
};

bool overloads_need_symbol(const char *symbol)
{
    if (!symbol || !text_starts_with(symbol, "_Z") || strlen(symbol) > LONGEST_SYMBOL ||
        text_starts_with_any(symbol,
                             TEXTS("_ZSt", "_ZNSt", "_ZNKSt", "_ZN9__gnu_cxx", "_ZNK9__gnu_cxx")))
        return false;
    const char *rust_hash = strstr(symbol, "17h");
    return !rust_hash || strspn(rust_hash + strlen("17h"), "0123456789abcdef") != 16;
}

static bool is_cplusplus_file(const char *path)
{
    return text_ends_with_any(path, TEXTS(".cc", ".cpp", ".cxx", ".C", ".hh", ".hpp", ".hxx"));
}

struct candidate {
    string_id name;
    uint32_t start_line;
    function_id function;
    double weight;
    char *suffix;
};

typedef ARRAY(struct candidate) candidate_list;

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return COMPARE(a->name, b->name) ?: COMPARE(a->start_line, b->start_line)
                                     ?: COMPARE(a->function, b->function);
}

static int compare_suffixes(const void *left, const void *right)
{
    return strcmp(((const struct candidate *)left)->suffix,
                  ((const struct candidate *)right)->suffix);
}

/* Recursion counts every time, which can only tell more functions apart. Returns the total. */
static double weigh_functions(const struct profile *profile, const struct weighing *weighing,
                              double *by_function)
{
    AUTO_FREE double *by_stack = xcalloc(profile->stacks.count, sizeof *by_stack);
    AUTO_FREE double *by_frame = xcalloc(profile->frames.count, sizeof *by_frame);
    array_for_each (row, &profile->rows)
        if (weighing_includes(weighing, profile, row))
            by_stack[row->stack] +=
                (double)weighing_apply(weighing->weight, row->count, row->total);
    for (size_t id = profile->stacks.count - 1; id > 0; id--) {
        const struct stack *stack = &profile->stacks.items[id];
        by_stack[stack->caller] += by_stack[id];
        by_frame[profile->locations.items[stack->location].frame] += by_stack[id];
    }
    for (size_t id = profile->frames.count - 1; id > 0; id--) {
        by_frame[profile->frames.items[id].inlined_into] += by_frame[id];
        by_function[profile->frames.items[id].function] += by_frame[id];
    }
    return by_stack[0];
}

/* Returns whether any has arguments. */
static bool find_arguments(const struct profile *profile, candidate_list *namesakes)
{
    bool has_any = false;
    array_for_each (candidate, namesakes) {
        const struct function *function = &profile->functions.items[candidate->function];
        AUTO_BUFFER suffix = {0};
        demangle_arguments(profile_text(profile, function->linkage_name), &suffix);
        has_any |= suffix.size > 0;
        candidate->suffix = buffer_take_text(&suffix);
    }
    return has_any;
}

/* For those that start on one line, and so are one function: the code that it has in other files,
 * and the inlined copies of one that is local to its file, which GCC gives no linkage name. */
static void complete_suffixes(const struct profile *profile, candidate_list *records)
{
    const char *suffix = "";
    const struct candidate *heaviest = records->items;
    array_for_each (candidate, records) {
        suffix = *suffix ? suffix : candidate->suffix;
        heaviest = candidate->weight > heaviest->weight ? candidate : heaviest;
    }
    const char *file = profile_text(profile, profile->functions.items[heaviest->function].file);
    AUTO_FREE char *shared =
        *suffix ? xstrdup(suffix)
                : xasprintf(" (%s:%u)", path_base_name(file), heaviest->start_line);
    array_for_each (candidate, records) {
        if (*candidate->suffix)
            continue;
        free(candidate->suffix);
        candidate->suffix = xstrdup(shared);
    }
}

static size_t count_hot_suffixes(candidate_list *namesakes, double least)
{
    array_sort(namesakes, compare_suffixes);
    size_t hot = 0;
    double weight = 0;
    array_for_each (candidate, namesakes) {
        weight += candidate->weight;
        if (candidate + 1 < namesakes->items + namesakes->count &&
            !compare_suffixes(candidate, candidate + 1))
            continue;
        hot += *candidate->suffix && weight >= least;
        weight = 0;
    }
    return hot;
}

static bool are_hot_overloads(const struct profile *profile, candidate_list *namesakes,
                              double least)
{
    bool is_cplusplus = find_arguments(profile, namesakes);
    struct candidate *end = namesakes->items + namesakes->count;
    for (struct candidate *first = namesakes->items, *next = first; first < end; first = next) {
        for (; next < end && next->start_line == first->start_line; next++)
            is_cplusplus |= is_cplusplus_file(
                profile_text(profile, profile->functions.items[next->function].file));
        if (first->start_line)
            complete_suffixes(profile, &(candidate_list){first, (size_t)(next - first)});
    }
    return is_cplusplus && count_hot_suffixes(namesakes, least) > 1;
}

string_id *overloads_name(const struct profile *profile, const struct weighing *weighing,
                          struct string_table *names)
{
    AUTO_FREE double *weights = xcalloc(profile->functions.count, sizeof *weights);
    double least = weigh_functions(profile, weighing, weights) / LEAST_HOT_SHARE;
    AUTO_FREE candidate_list all = {0};
    for (function_id id = 1; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.items[id];
        if (weights[id] > 0 && function->name && (function->linkage_name || function->start_line))
            array_push(&all, {function->name, function->start_line, id, weights[id]});
    }
    array_sort(&all, compare_candidates);

    string_id *by_function = NULL;
    for (size_t first = 0, next = 0; first < all.count; first = next) {
        double weight = 0;
        for (; next < all.count && all.items[next].name == all.items[first].name; next++)
            weight += all.items[next].weight;
        candidate_list namesakes = {&all.items[first], next - first};
        if (namesakes.count < 2 || weight < 2 * least)
            continue;
        bool are_told_apart = are_hot_overloads(profile, &namesakes, least);
        if (are_told_apart && !by_function)
            by_function = xcalloc(profile->functions.count, sizeof *by_function);
        array_for_each (candidate, &namesakes) {
            AUTO_FREE char *name =
                xasprintf("%s%s", profile_text(profile, candidate->name), candidate->suffix);
            if (are_told_apart)
                by_function[candidate->function] = string_table_intern(names, name, strlen(name));
            free(candidate->suffix);
        }
    }
    return by_function;
}
