#include "compare/harness.h"

#include "base/text.h"

/* Of the run. It is low because `cargo bench` and `go test` also compile. */
#define LEAST_HARNESS_SHARE 0.1

/* --benchmark_min_time=1000x would do from version 1.8 on, but a profile does not tell the version.
 */
#define GOOGLE_BENCHMARK_ADVICE                                                 \
    "give each benchmark a fixed count with ->Iterations(1000)", "the file of " \
                                                                 "--benchmark_out=FILE"
#define OWN_RESULTS "a JSON list of each benchmark's name, unit and value"

static const struct harness harnesses[] = {
    {"criterion::", "call the code from a plain loop, as Criterion has no flag for a fixed count",
     "the folder target/criterion"},
    {"testing.(*B).", "give go test a fixed count, as in -benchtime=1000x",
     "a file with the output of go test"},
    {"benchmark::RunSpecifiedBenchmarks", GOOGLE_BENCHMARK_ADVICE},
    {"benchmark::internal::", GOOGLE_BENCHMARK_ADVICE},
    {"divan::", "give Divan fixed counts, as in --sample-count 100 --sample-size 1000",
     OWN_RESULTS},
    {"test::bench::", "call the code from a plain loop, as libtest has no flag for a fixed count",
     OWN_RESULTS},
};

static const char *without_brackets(const char *name)
{
    return name + strspn(name, "<&");
}

static const struct harness *harness_of(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(harnesses); i++)
        if (text_starts_with(without_brackets(name), harnesses[i].prefix))
            return &harnesses[i];
    return NULL;
}

/* It may stand between a harness and the benchmark without being either. */
static bool is_library_code(const struct path *path, const char *name)
{
    static const char *const prefixes[] = {
        "std::", "core::", "alloc::", "__gnu_cxx::", "runtime.", "time."};
    for (size_t i = 0; i < LENGTH_OF(prefixes); i++)
        if (text_starts_with(without_brackets(name), prefixes[i]))
            return true;
    return path->origin <= ORIGIN_LIBRARY;
}

struct harness_calls find_harness_calls(const struct paths *paths)
{
    const struct path *tree = paths->tree.items;
    struct harness_calls found = {.of_path = xcalloc(paths->tree.count, sizeof(string_id))};
    AUTO_FREE struct place {
        const struct harness *harness;
        bool awaits_benchmark;
    } *places = xcalloc(paths->tree.count, sizeof *places);
    double weights[LENGTH_OF(harnesses)] = {0};
    for (path_id id = 1; id < paths->tree.count; id++) {
        const char *name = paths_name(paths, tree[id].name);
        const struct harness *harness = harness_of(name);
        places[id] = harness ? (struct place){harness, true} : places[tree[id].parent];
        found.of_path[id] = found.of_path[tree[id].parent];
        if (!harness && places[id].awaits_benchmark && !is_library_code(&tree[id], name)) {
            found.of_path[id] = tree[id].name;
            places[id].awaits_benchmark = false;
        }
        if (places[id].harness)
            weights[places[id].harness - harnesses] += sum_of_sides(paths->self[id]);
    }
    double heaviest = LEAST_HARNESS_SHARE * sum_of_sides(paths->total);
    for (size_t i = 0; i < LENGTH_OF(harnesses); i++) {
        if (weights[i] > heaviest) {
            heaviest = weights[i];
            found.harness = &harnesses[i];
        }
    }
    return found;
}
