/* Which samples belong to which benchmark. A harness does not say when it ran each, so names must
 * tell: BM_Sort/8 is the function BM_Sort, and "parse" is bench_parse. */
#ifndef FLAME_COMPARE_BENCHMARK_SAMPLES_H
#define FLAME_COMPARE_BENCHMARK_SAMPLES_H

#include "compare/harness.h"

struct benchmark_function {
    string_id name;    /* in the paths; 0 if none was found */
    uint32_t group;    /* in `of_path`; 0 if the benchmark has no samples */
    bool is_shared;    /* other benchmarks run the same function, and are in its group */
    bool is_whole_run; /* it is the only benchmark, and nothing tells it from the rest */
};

struct benchmark_samples {
    struct benchmark_function *of_benchmark; /* by index in the comparison */
    uint32_t *of_path;                       /* a group, or 0 */
};

struct benchmark_samples benchmark_samples_assign(const struct comparison *comparison,
                                                  const struct paths *paths,
                                                  const struct harness_calls *calls);
void benchmark_samples_deinit(struct benchmark_samples *samples);

#endif
