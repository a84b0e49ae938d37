/* Says whether head is slower than base, how sure that is, and why. The whole run decides, and
 * functions explain. docs/comparing.md gives the method, and compare.c takes these steps:
 *
 *   paths.h        puts all runs on one call tree
 *   measures.h     judges the run as a whole, with the statistics of estimate.h
 *   benchmarks.h   judges what a harness measured, with the same statistics
 *   blame.h        finds the functions behind a change, with the test of noise.h
 *   reason.h       says what would settle the rest
 *
 * describe.h, gate.h and plan.h then read the result. */
#ifndef FLAME_COMPARE_COMPARE_H
#define FLAME_COMPARE_COMPARE_H

#include "compare/evidence.h"
#include "profile/call_tree.h"

/* Of a run or a function, the last two read "slower" and "faster". */
enum verdict { VERDICT_INCONCLUSIVE, VERDICT_SAME, VERDICT_MORE, VERDICT_LESS };

enum measure {
    MEASURE_CPU,
    MEASURE_WALL,
    MEASURE_PEAK_MEMORY,
    MEASURE_ALLOCATIONS,
    MEASURE_ALLOCATED_BYTES,
    MEASURE_COUNT
};

/* In the order of WORKLOAD_NAMES. A timed workload runs for a set time, whatever its speed. */
enum workload { WORKLOAD_AUTO, WORKLOAD_FIXED, WORKLOAD_TIMED };
#define WORKLOAD_NAMES "auto|fixed|timed"

struct compare_options {
    struct view_options view;
    enum workload workload;
    const char *checkouts[SIDES]; /* absolute folders of the user's own code; null for none */
    bool in_action;               /* a remedy names the action's inputs, not flags */
};

/* A relative change (0.31 is +31%) and its interval. */
struct estimate {
    enum verdict verdict;
    double change, low, high;
    double base, head; /* a typical run as it was measured; both 0 where the inputs cannot know */
};

enum presence { PRESENT_IN_BOTH, PRESENT_IN_HEAD, PRESENT_IN_BASE };

struct function_change {
    const char *name;
    /* A new function has no time of its own to grow from: its change is relative to the run's. */
    struct estimate inclusive, self;
    enum presence presence;
    bool is_own;              /* the user's code, as compare/owners.h decides */
    bool moved;               /* work came to it from another frame, or left for one */
    const char *explained_by; /* the blamed function behind this one's change, or null */
    const char *benchmark;    /* in a timed workload, where it was compared; or null */
    bool per_iteration;       /* its amounts are nanoseconds in one iteration of that benchmark */

    bool blamed;             /* the change starts here; the rest is set only then */
    struct estimate finding; /* of the part of it that was blamed */
    double excess;           /* what the change adds to a run, in the comparison's unit */
    const char *through;     /* the library call or system call that carries it, or null */
    const char *file;        /* as head's profile names it, or null */
    uint32_t line;           /* 0 where unknown */
};

/* A function that allocates more or less, or holds more or less of the peak. */
struct memory_cause {
    enum measure measure;
    const char *sample_type; /* in which it shows; static */
    const char *name, *file; /* `file` and `line` as in a `struct function_change` */
    uint32_t line;
    struct estimate amount; /* in the measure's unit */
};

/* A figure that a harness measured. */
struct benchmark_change {
    const char *name, *unit; /* as in a `struct benchmark` of results/results.h */
    bool bigger_is_better;
    enum presence presence;
    /* The change is the figure's, and VERDICT_MORE is worse: a rate that fell is `slower`. */
    struct estimate estimate;
    const char *cause;       /* the function that is blamed for the change, or null */
    const char *unexplained; /* a clause: why the profiles name none; or null */
    double samples;          /* of each side, in which a cause was sought */
    double measured_time;    /* nanoseconds of all its iterations in a run of head; or 0 */
};

struct benchmark_counts {
    uint64_t slower, faster, same, inconclusive, added, gone;
};

static inline uint64_t benchmarks_in_both(const struct benchmark_counts *counts)
{
    return counts->slower + counts->faster + counts->same + counts->inconclusive;
}

/* A member that describe.h reads must also be in the tables of github/stored_comparison.c. */
struct comparison {
    enum verdict verdict;
    struct estimate measures[MEASURE_COUNT];
    struct estimate whole; /* of the sampled metric, in `unit` */
    enum measure whole_is; /* the measure that it is, or MEASURE_COUNT */
    const char *unit;      /* "nanoseconds" wherever the inputs tell time */
    /* The estimate that `verdict` rests on: one of `measures`, or MEASURE_COUNT for `whole`. */
    enum measure decided_by;
    double ruled_out;      /* with VERDICT_SAME: a change of this part of the run, or more */
    double machine_factor; /* the time that unchanged code takes in head, against base */
    enum pairing pairing;
    size_t pairs; /* that the verdict rests on; 0 with PAIRING_NONE */
    size_t base_runs, head_runs;
    bool timed;
    enum metric_kind kind; /* of the sampled metric */
    bool waiting_changed;  /* the wall time changed, and CPU time does not explain it */
    double more_blocked;   /* nanoseconds of head's wall time, against base's */
    bool samples_waiting;  /* the profiles are of wall time */
    bool has_parts;        /* the view is split, and the parts are compared by their samples */
    bool frames_differ;    /* only one side has Python's, so no function can be compared */
    bool needs_samples;    /* what is compared cannot be told from runs that are only timed */

    ARRAY(struct benchmark_change) benchmarks; /* the slower ones first, and the same ones last */
    struct benchmark_counts benchmark_counts;
    bool follows_benchmarks; /* `verdict` and `ruled_out` are theirs */

    /* The blamed ones first, by the size of their change; then by weight. */
    ARRAY(struct function_change) functions;
    ARRAY(struct memory_cause) memory_causes; /* by measure, the largest first */
    /* Sentences of plain text, which may hold names from the profiles. */
    const char *reason;        /* why the verdict is inconclusive and how to settle it, or null */
    ARRAY(const char *) notes; /* how the two sides differ in machine, sampler, rate or quality */
    struct string_table texts; /* owns all of the text above */
};

#define AUTO_COMPARISON AUTO(comparison_deinit) struct comparison

/* `comparison` is zeroed beforehand, needs comparison_deinit() even after a failure, and does not
 * borrow from the evidence. Fails where the two sides measure different things. */
struct error *compare_evidence(const struct evidence *evidence,
                               const struct compare_options *options,
                               struct comparison *comparison);
void comparison_deinit(struct comparison *comparison);

/* Returns the text, which the comparison owns. Equal texts have one address. */
const char *comparison_keep_text(struct comparison *comparison, const char *format, ...)
    PRINTF_LIKE(2);
/* Adds a sentence to the notes. */
void comparison_add_note(struct comparison *comparison, const char *format, ...) PRINTF_LIKE(2);

static inline bool estimate_is_known(const struct estimate *estimate)
{
    return estimate->base || estimate->head;
}

static inline bool verdict_is_change(enum verdict verdict)
{
    return verdict == VERDICT_MORE || verdict == VERDICT_LESS;
}

static inline const struct estimate *comparison_decisive(const struct comparison *comparison)
{
    if (comparison->follows_benchmarks && comparison->benchmarks.count)
        return &comparison->benchmarks.items->estimate;
    return comparison->decided_by == MEASURE_COUNT ? &comparison->whole
                                                   : &comparison->measures[comparison->decided_by];
}

/* VERDICT_MORE if any measure of memory is, else VERDICT_LESS if any is, else that of the peak. */
enum verdict comparison_memory_verdict(const struct comparison *comparison);

/* The largest, or null. */
static inline const struct memory_cause *
comparison_memory_cause(const struct comparison *comparison, enum measure measure)
{
    array_for_each (cause, &comparison->memory_causes)
        if (cause->measure == measure)
            return cause;
    return NULL;
}

/* "slower", "faster", "same" or "inconclusive". */
const char *verdict_name(enum verdict verdict);

#endif
