/* `fail-on-regression`: the limits on a change, and which of them a comparison exceeds. */
#ifndef FLAME_COMPARE_GATE_H
#define FLAME_COMPARE_GATE_H

#include "compare/compare.h"

struct limit {
    bool is_set;
    double change; /* 0.1 is 10% */
};

/* A zeroed gate is off. */
struct gate {
    bool is_on;
    struct limit measures[MEASURE_COUNT];
    struct limit sampled; /* a bare percentage: on a benchmark, a blamed function, or the whole */
};

/* Takes "10%", "cpu 5%, wall 20%" or both, and turns the gate on. Anything else is a usage error.
 */
struct error *gate_parse(const char *text, struct gate *gate);

/* The limit that holds for a benchmark; it may be unset. */
const struct limit *gate_limit_of(const struct gate *gate,
                                  const struct benchmark_change *benchmark);

/* Whether an interval lies above its limit. */
bool gate_fails(const struct gate *gate, const struct comparison *comparison);

/* Appends what failed, as plain text that may hold a name from the profiles: "CPU time grew by 81%,
 * past the limit of 5%". */
void gate_describe_failure(const struct gate *gate, const struct comparison *comparison,
                           struct buffer *out);

/* Notes each limit on a measure that the inputs cannot know. */
void gate_note_unjudged(const struct gate *gate, struct comparison *comparison);

#endif
