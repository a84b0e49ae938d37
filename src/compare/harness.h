/* Benchmark harnesses run each benchmark for a set time, so code that is twice as slow gets as many
 * samples as before. Their frames give them away, and tell one benchmark from the next. */
#ifndef FLAME_COMPARE_HARNESS_H
#define FLAME_COMPARE_HARNESS_H

#include "compare/paths.h"

struct harness {
    const char *prefix;      /* of its frames */
    const char *fixed_count; /* advice: how to make it do fixed work */
    const char *results;     /* advice: where it can leave what it measured */
};

struct harness_calls {
    const struct harness *harness; /* static; null if the profiles show none */
    /* By path: the name of the function that the harness called, or 0 outside of all benchmarks. */
    string_id *of_path;
};

/* The caller frees `of_path`. */
struct harness_calls find_harness_calls(const struct paths *paths);

#endif
