/* Says what got slower between two sets of runs, and how sure that is. docs/comparing.md explains
 * the method. */
#ifndef FLAME_COMPARE_COMPARE_H
#define FLAME_COMPARE_COMPARE_H

#include "profile/call_tree.h"

enum verdict { VERDICT_INCONCLUSIVE, VERDICT_SAME, VERDICT_SLOWER, VERDICT_FASTER };

/* In the order of WORKLOAD_NAMES. A timed workload runs for a set time, whatever its speed. */
enum workload { WORKLOAD_AUTO, WORKLOAD_FIXED, WORKLOAD_TIMED };
#define WORKLOAD_NAMES "auto|fixed|timed"

/* One profile for each run of one version, in the order in which they ran. Borrowed. */
struct runs {
    const struct profile *items;
    size_t count; /* at least 1 */
};

/* A relative change of time (0.31 is +31%) and its interval, the machine's speed allowed for. */
struct estimate {
    enum verdict verdict;
    double change, low, high;
    double base, head; /* the mean of a run as it was measured, in the comparison's unit */
};

enum presence { PRESENT_IN_BOTH, PRESENT_IN_HEAD, PRESENT_IN_BASE };

struct function_change {
    const char *name;
    /* A new function has no time of its own to grow from: its change is relative to the run's. */
    struct estimate inclusive, self;
    enum presence presence;
    bool blamed;              /* the change starts here */
    bool by_self;             /* and it lies in the function's own code, not in its callees */
    bool moved;               /* it seems inlined or renamed, and counts as part of its caller */
    const char *explained_by; /* the blamed function behind this one's change, or null */
    const char *benchmark;    /* in a timed workload, where its share was compared; or null */
};

struct comparison {
    enum verdict verdict;
    double machine_factor; /* the time that unchanged code takes in head, against base */
    struct estimate whole; /* slower or faster only from interleaved runs */
    double ruled_out;      /* no unreported change is worth more than this part of the run */
    bool timed, interleaved;
    size_t base_runs, head_runs;
    const char *unit; /* "nanoseconds" wherever the inputs tell time */

    /* The blamed ones first, slower before faster; then by weight. */
    ARRAY(struct function_change) functions;
    /* Sentences of plain text, which may hold names from the profiles. */
    const char *reason;        /* why the verdict is inconclusive and how to settle it, or null */
    ARRAY(const char *) notes; /* how the two sides differ in machine, sampler, rate or quality */
    struct string_table texts; /* owns all of the text above */
};

#define AUTO_COMPARISON AUTO(comparison_deinit) struct comparison

/* `comparison` is zeroed beforehand, needs comparison_deinit() even after a failure, and does not
 * borrow from the runs. Fails where the two sides measure different things. */
struct error *compare_runs(struct runs base, struct runs head, const struct view_options *view,
                           enum workload workload, struct comparison *comparison);
void comparison_deinit(struct comparison *comparison);

/* "slower", "faster", "same" or "inconclusive". */
const char *verdict_name(enum verdict verdict);

/* The estimate that carries the function's verdict: the inclusive one, unless it is blamed for its
 * own code and its callees went further the other way. */
const struct estimate *function_change_finding(const struct function_change *function);

#endif
