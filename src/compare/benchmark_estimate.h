/* From one benchmark's figure in several runs to its change, its interval and its verdict. A run
 * gives one value, however often the harness repeated: repeats share a process, and do not show
 * the noise between runs. */
#ifndef FLAME_COMPARE_BENCHMARK_ESTIMATE_H
#define FLAME_COMPARE_BENCHMARK_ESTIMATE_H

#include "compare/estimate.h"

/* What all benchmarks of a comparison have in common. */
struct benchmark_conditions {
    bool is_paired;
    bool machines_differ;
    size_t benchmarks; /* that both sides have, and that share the chance of a false alarm */
    /* Where runs were not paired: how much longer the typical benchmark took, as a logarithm. It is
     * NAN if there is only one. */
    double typical_slowdown;
};

struct benchmark_runs {
    struct series series;
    double repeats_spread; /* the widest distance between a run's quartiles, against its median */
};

/* Whether the figure follows the machine's speed, as a time or a rate does and a size does not. */
bool benchmark_is_speed(const struct benchmark_change *benchmark);

/* Whether it is the benchmark's own time or rate, which samples can explain. An accuracy is not,
 * and nor is one of Go's further figures. */
bool benchmark_tells_time(const struct benchmark_change *benchmark);

/* The logarithm of how much worse head is, as measured; NAN where a side is 0. */
double benchmark_slowdown(const struct benchmark_change *benchmark, const struct series *series);

/* For a benchmark that both sides have. */
struct estimate benchmark_estimate(const struct benchmark_change *benchmark,
                                   const struct benchmark_runs *runs,
                                   const struct benchmark_conditions *conditions);

/* Between a change of a benchmark's figure and one of the time that its work takes, either way. */
struct estimate benchmark_as_cost(const struct benchmark_change *benchmark,
                                  struct estimate estimate);

/* By how much the figure got worse: its change, or for a rate the part that it lost. */
struct estimate benchmark_worsening(const struct benchmark_change *benchmark);

#endif
