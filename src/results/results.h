/* What a benchmark harness measured in one run, whichever harness it was. docs/benchmarks.md lists
 * the formats. */
#ifndef FLAME_RESULTS_RESULTS_H
#define FLAME_RESULTS_RESULTS_H

#include "base/arena.h"
#include "base/array.h"
#include "base/id_map.h"

/* The unit of every time, whatever the harness wrote. */
#define TIME_UNIT "nanoseconds"

enum { MOST_BENCHMARKS = 100000, MOST_RESULTS_BYTES = 256 << 20 };

struct benchmark {
    const char *name; /* unique in its results */
    const char *unit; /* TIME_UNIT, or as the harness wrote it; may be empty */
    bool bigger_is_better;
    /* Of one iteration, in each repeat. There is at least one, and all are finite and not negative.
     * Repeats share a process, so their spread is not the noise between runs. */
    ARRAY(double) values;
    double iterations; /* in all repeats together; 0 where unknown */
};

/* Owns its benchmarks and their text. Zeroed, it is empty. */
struct results {
    ARRAY(struct benchmark) benchmarks; /* in the harness's order */
    const char *machine;                /* the processor, as far as the harness tells; or null */
    size_t failed; /* benchmarks that failed or were skipped, and are left out */

    /* Set it before reading, where the run was recorded: the most nanoseconds that the harness's
     * thread can have slept, or waited for other threads and processes. 0 where unknown. */
    double longest_own_wait;

    /* Private. */
    struct id_map by_name;
    struct arena texts;
};

#define AUTO_RESULTS AUTO(results_deinit) struct results

void results_deinit(struct results *results);

/* Whether the file, folder or pipe holds results, whole or damaged. It consumes nothing of a pipe,
 * and so knows one only by what fits into it. "-" is standard input. */
bool results_recognise(const char *path);

/* Adds what the file, pipe or folder holds; a name that is there already gains repeats. Fails where
 * that is nothing. */
struct error *results_read(const char *path, struct results *results);

/* A moment by the clock that dates files, later than every change so far. */
uint64_t results_moment(void);
/* results_read() of only what has been written since then. */
struct error *results_read_since(const char *path, uint64_t moment, struct results *results);

/* results_read() of some text; `name` is for messages. */
struct error *results_read_text(const char *text, size_t size, const char *name,
                                struct results *results);

/* One repeat of a benchmark, as a harness wrote it. */
struct repeat {
    const char *name;
    const char *unit; /* "ms", "ns/op" and other times are converted */
    double value;
    double iterations;
    bool bigger_is_better;
};

struct error *results_add(struct results *results, struct repeat repeat);
void results_set_machine(struct results *results, const char *machine);

/* Null if there is none of that name. */
const struct benchmark *results_find(const struct results *results, const char *name);

/* Of the repeats; `fraction` is from 0 to 1. */
double benchmark_quantile(const struct benchmark *benchmark, double fraction);
/* The run's one figure: the median of the repeats. */
double benchmark_value(const struct benchmark *benchmark);

/* `pattern` is one of the shell's extended ones, in either letter case. */
bool unit_matches(const char *pattern, const char *unit);
/* 0 for a unit that is no time. */
double unit_nanoseconds(const char *unit);
/* Whether a unit reads as a rate or a score, such as "ops/s". */
bool unit_is_bigger_better(const char *unit);

#endif
