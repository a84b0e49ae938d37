/* Benchmark harnesses run each benchmark for a set time, so code that is twice as slow gets as many
 * samples as before. Their frames give them away, and tell one benchmark from the next. */
#ifndef FLAME_COMPARE_HARNESS_H
#define FLAME_COMPARE_HARNESS_H

#include "compare/paths.h"

struct benchmarks {
    const char *remedy;  /* how to make the harness do fixed work; null if none was found */
    const char *results; /* where it can leave what it measured */
    /* By path: the name of the function that the harness called, or 0 outside of all benchmarks. */
    string_id *of_path;
};

/* The caller frees `of_path`. */
struct benchmarks find_benchmarks(const struct paths *paths);

#endif
