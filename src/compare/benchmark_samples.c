#include "compare/benchmark_samples.h"

#include <ctype.h>

#include "base/text.h"
#include "compare/benchmark_estimate.h"

#define WORD_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* The benchmarks whose names come down to one word. */
struct group {
    size_t benchmarks;
    string_id function; /* the first that has the word */
};

struct matching {
    struct string_table words; /* a word's id is that of its group */
    ARRAY(struct group) groups;
};

static void matching_deinit(struct matching *matching)
{
    string_table_deinit(&matching->words);
    free(matching->groups.items);
}

void benchmark_samples_deinit(struct benchmark_samples *samples)
{
    free(samples->of_benchmark);
    free(samples->of_path);
}

/* In lower case, and without what only says that it is a benchmark. */
static uint32_t group_of_word(struct matching *matching, const char *word, size_t length)
{
    static const char *const prefixes[] = {"benchmark_", "benchmark", "bench_", "bm_"};
    static const char *const suffixes[] = {"_benchmark", "_bench"};
    AUTO_FREE char *lower = xstrndup(word, length);
    for (char *byte = lower; *byte; byte++)
        *byte = (char)tolower((unsigned char)*byte);
    for (size_t i = 0; i < LENGTH_OF(suffixes); i++)
        if (text_ends_with(lower, suffixes[i]))
            lower[strlen(lower) - strlen(suffixes[i])] = '\0';
    const char *stem = lower;
    for (size_t i = 0; stem == lower && i < LENGTH_OF(prefixes); i++)
        stem += text_starts_with(lower, prefixes[i]) ? strlen(prefixes[i]) : 0;
    uint32_t id = string_table_intern(&matching->words, stem, strlen(stem));
    while (matching->groups.count <= id)
        array_push(&matching->groups, {0});
    return id;
}

/* Without Go's package, pytest's file and class, or a C++ namespace. */
static const char *unqualified(const char *name)
{
    const char *in_package = strstr(name, ".Benchmark");
    if (in_package)
        return in_package + 1;
    const char *arguments = name + strcspn(name, "[< ");
    for (const char *next; (next = strstr(name, "::")) && next < arguments;)
        name = next + 2;
    return name;
}

enum { SPELLINGS = 2 };

/* By its first word, and by its first two: Google Benchmark names a fixture's case Fixture/Case,
 * and its class Fixture_Case_Benchmark. */
static void add_benchmark(struct matching *matching, const char *name, uint32_t groups[SPELLINGS])
{
    AUTO_FREE char *words = xstrdup(unqualified(name));
    size_t length = strspn(words, WORD_BYTES);
    groups[0] = group_of_word(matching, words, length);
    if (length && words[length] && strchr("/ -", words[length])) {
        words[length] = '_';
        groups[1] = group_of_word(matching, words, strspn(words, WORD_BYTES));
    }
    for (size_t i = 0; i < SPELLINGS; i++)
        matching->groups.items[groups[i]].benchmarks += groups[i] && (!i || groups[1] != groups[0]);
}

/* Of the name's last word that is a benchmark's. Where a harness calls it, a closure or a method
 * may follow that word. */
static uint32_t group_of_function(struct matching *matching, const char *name, bool by_any_word)
{
    const char *end = *name ? name + 1 + strcspn(name + 1, "<") : name;
    uint32_t found = 0;
    for (size_t length; (name += strcspn(name, WORD_BYTES)) < end; name += length) {
        length = strspn(name, WORD_BYTES);
        uint32_t group = group_of_word(matching, name, length);
        found = matching->groups.items[group].benchmarks ? group : by_any_word ? found : 0;
    }
    return found;
}

/* A sample belongs to the function that the harness called or, without frames of a harness, to the
 * outermost one with a benchmark's name. */
static void assign_paths(struct matching *matching, const struct paths *paths,
                         const struct harness_calls *calls, uint32_t *of_path)
{
    AUTO_FREE uint32_t *of_name = xcalloc(paths->names.count, sizeof *of_name);
    for (string_id name = 1; name < paths->names.count; name++)
        of_name[name] = group_of_function(matching, paths_name(paths, name), calls->harness);
    for (path_id id = 1; id < paths->tree.count; id++) {
        const struct path *path = &paths->tree.items[id];
        string_id name = calls->harness                  ? calls->of_path[id]
                         : path->origin > ORIGIN_LIBRARY ? path->name
                                                         : 0;
        of_path[id] = (calls->harness ? 0 : of_path[path->parent]) ?: of_name[name];
        struct group *group = &matching->groups.items[of_path[id]];
        if (of_path[id] && !group->function)
            group->function = name;
    }
}

static bool has_very_name(const struct benchmark_change *benchmark, const char *function)
{
    const char *name = unqualified(benchmark->name);
    AUTO_FREE char *word = xstrndup(name, strspn(name, WORD_BYTES));
    const char *place = strstr(function, word);
    return place && (place == function || !strchr(WORD_BYTES, place[-1]));
}

static void assign_all_to(struct benchmark_function *only, const struct paths *paths,
                          const struct harness_calls *calls, uint32_t *of_path)
{
    *only = (struct benchmark_function){.group = 1, .is_whole_run = !calls->harness};
    for (path_id id = 0; id < paths->tree.count; id++)
        of_path[id] = !calls->harness || calls->of_path[id];
}

struct benchmark_samples benchmark_samples_assign(const struct comparison *comparison,
                                                  const struct paths *paths,
                                                  const struct harness_calls *calls)
{
    const struct benchmark_change *benchmarks = comparison->benchmarks.items;
    size_t count = comparison->benchmarks.count;
    struct benchmark_samples samples = {xcalloc(count, sizeof *samples.of_benchmark),
                                        xcalloc(paths->tree.count, sizeof *samples.of_path)};
    AUTO(matching_deinit) struct matching matching = {0};
    string_table_init(&matching.words);
    array_push(&matching.groups, {0});
    AUTO_FREE uint32_t(*spellings)[SPELLINGS] = xcalloc(count, sizeof *spellings);
    AUTO_ARRAY(size_t) timed = {0};
    for (size_t i = 0; i < count; i++) {
        if (benchmark_tells_time(&benchmarks[i])) {
            add_benchmark(&matching, benchmarks[i].name, spellings[i]);
            array_push(&timed, i);
        }
    }
    assign_paths(&matching, paths, calls, samples.of_path);

    bool are_all_found = true;
    array_for_each (index, &timed) {
        uint32_t id = spellings[*index][!!matching.groups.items[spellings[*index][1]].function];
        const struct group *group = &matching.groups.items[id];
        if (group->function)
            samples.of_benchmark[*index] =
                (struct benchmark_function){group->function, id, group->benchmarks > 1};
        are_all_found &= !!group->function;
    }
    if (timed.count == 1 && !are_all_found)
        assign_all_to(&samples.of_benchmark[*timed.items], paths, calls, samples.of_path);
    /* Criterion's bench_sort may also hold the benchmark that was not found. */
    array_for_each (index, &timed) {
        struct benchmark_function *function = &samples.of_benchmark[*index];
        function->is_shared |=
            !are_all_found && function->name &&
            !has_very_name(&benchmarks[*index], paths_name(paths, function->name));
    }
    return samples;
}
