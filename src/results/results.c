#include "results/results.h"

#include <fnmatch.h>
#include <math.h>

#include "base/hash.h"
#include "base/units.h"

/* Ratios of values, and their squares, stay finite. */
#define LARGEST_VALUE 1e60
#define SMALLEST_VALUE 1e-60

enum { MOST_NAME_BYTES = 1 << 16 };

void results_deinit(struct results *results)
{
    array_for_each (benchmark, &results->benchmarks)
        free(benchmark->values.items);
    free(results->benchmarks.items);
    id_map_deinit(&results->by_name);
    arena_deinit(&results->texts);
    *results = (struct results){0};
}

bool unit_matches(const char *pattern, const char *unit)
{
    enum { LONGEST_UNIT = 64 };
    return strlen(unit) <= LONGEST_UNIT && !fnmatch(pattern, unit, FNM_CASEFOLD | FNM_EXTMATCH);
}

double unit_nanoseconds(const char *unit)
{
#define PER_ITERATION "?(/op|/iter|/iteration)"
    static const struct {
        const char *pattern;
        double nanoseconds;
    } units[] = {
        {"@(ns|nsec|nanosecond?(s))" PER_ITERATION, 1},
        {"@(us|\xc2\xb5s|\xce\xbcs|usec|microsecond?(s))" PER_ITERATION, 1e3},
        {"@(ms|msec|millisecond?(s))" PER_ITERATION, 1e6},
        {"@(s|sec?(s)|second?(s))" PER_ITERATION, 1e9},
        {"@(ps|picosecond?(s))" PER_ITERATION, 1e-3},
        {"@(min|minute?(s))" PER_ITERATION, 60e9},
    };
    /* These two come by the million, and matching a pattern is slow. */
    if (!strcmp(unit, TIME_UNIT) || !strcmp(unit, "s"))
        return *unit == 's' ? 1e9 : 1;
    for (size_t i = 0; i < LENGTH_OF(units); i++)
        if (unit_matches(units[i].pattern, unit))
            return units[i].nanoseconds;
    return 0;
}

bool unit_is_bigger_better(const char *unit)
{
    return unit_matches("*@(/|/ |per |per_|per-)@(?([nmu])s|sec|second|min|minute|h|hour)", unit) ||
           unit_matches("@(?([kmg])hz|[fiqrt]ps|?([kmg])bps|?([kmgt])flops|iops|mips|score|points)",
                        unit);
}

static const char *keep_text(struct results *results, const char *text)
{
    return arena_copy_text(&results->texts, text, strlen(text));
}

void results_set_machine(struct results *results, const char *machine)
{
    if (!results->machine && machine && *machine)
        results->machine = keep_text(results, machine);
}

/* The benchmark's index plus one, or 0. `*key` is where the map has it, or would. */
static uintptr_t look_up(const struct results *results, const char *name, uint64_t *key)
{
    for (*key = hash_bytes(name, strlen(name));; ++*key) {
        uintptr_t number = (uintptr_t)id_map_get(&results->by_name, *key);
        if (!number || !strcmp(results->benchmarks.items[number - 1].name, name))
            return number;
    }
}

const struct benchmark *results_find(const struct results *results, const char *name)
{
    uint64_t key;
    uintptr_t number = look_up(results, name, &key);
    return number ? &results->benchmarks.items[number - 1] : NULL;
}

static struct error *check_repeat(const struct results *results, const struct repeat *repeat)
{
    if (!*repeat->name)
        return error_new("a benchmark has no name");
    if (strlen(repeat->name) > MOST_NAME_BYTES)
        return error_new("a benchmark's name is longer than %s",
                         format_bytes(MOST_NAME_BYTES).text);
    if (!(repeat->value == 0 ||
          (repeat->value >= SMALLEST_VALUE && repeat->value <= LARGEST_VALUE)))
        return error_new("%.200s has the value %g, of which no ratio can be taken; give 0, or a "
                         "number from %g to %g",
                         repeat->name, repeat->value, SMALLEST_VALUE, LARGEST_VALUE);
    const struct benchmark *known = results_find(results, repeat->name);
    if (known && (strcmp(known->unit, repeat->unit) != 0 ||
                  known->bigger_is_better != repeat->bigger_is_better))
        return error_new("two different measures are named %.200s, in '%.64s' and in '%.64s'; give "
                         "each a name of its own",
                         repeat->name, known->unit, repeat->unit);
    if (!known && results->benchmarks.count == MOST_BENCHMARKS)
        return error_new("there are more than %s benchmarks; split them between several files",
                         format_count(MOST_BENCHMARKS).text);
    return NULL;
}

struct error *results_add(struct results *results, struct repeat repeat)
{
    double nanoseconds = unit_nanoseconds(repeat.unit);
    if (nanoseconds) {
        repeat.value *= nanoseconds;
        repeat.unit = TIME_UNIT;
    }
    TRY(check_repeat(results, &repeat));
    uint64_t key;
    uintptr_t number = look_up(results, repeat.name, &key);
    if (!number) {
        array_push(&results->benchmarks,
                   {keep_text(results, repeat.name), keep_text(results, repeat.unit),
                    repeat.bigger_is_better});
        number = results->benchmarks.count;
        id_map_put(&results->by_name, key, (void *)number);
    }
    struct benchmark *benchmark = &results->benchmarks.items[number - 1];
    array_push(&benchmark->values, fabs(repeat.value));
    if (repeat.iterations > 0 && repeat.iterations <= LARGEST_VALUE)
        benchmark->iterations += repeat.iterations;
    return NULL;
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

double benchmark_quantile(const struct benchmark *benchmark, double fraction)
{
    size_t count = benchmark->values.count;
    AUTO_FREE double *sorted = xreallocarray(NULL, count, sizeof *sorted);
    memcpy(sorted, benchmark->values.items, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_value);
    double place = fraction * (double)(count - 1);
    double below = sorted[(size_t)place];
    return below + (place - floor(place)) * (sorted[(size_t)ceil(place)] - below);
}

double benchmark_value(const struct benchmark *benchmark)
{
    return benchmark_quantile(benchmark, 0.5);
}
