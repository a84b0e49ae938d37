#include "github/stored_comparison.h"

static const char *const verdicts[] = {[VERDICT_INCONCLUSIVE] = "inconclusive",
                                       [VERDICT_SAME] = "same",
                                       [VERDICT_MORE] = "more",
                                       [VERDICT_LESS] = "less",
                                       NULL};
static const char *const presences[] = {
    [PRESENT_IN_BOTH] = "both", [PRESENT_IN_HEAD] = "head", [PRESENT_IN_BASE] = "base", NULL};
static const char *const pairings[] = {
    [PAIRING_NONE] = "none", [PAIRING_TOGETHER] = "together", [PAIRING_TURNS] = "turns", NULL};
static const char *const kinds[] = {[METRIC_KIND_TIME] = "time",
                                    [METRIC_KIND_BYTES] = "bytes",
                                    [METRIC_KIND_COUNT] = "count",
                                    NULL};
static const char *const measures[] = {[MEASURE_CPU] = "cpu",
                                       [MEASURE_WALL] = "wall",
                                       [MEASURE_PEAK_MEMORY] = "peak_memory",
                                       [MEASURE_ALLOCATIONS] = "allocations",
                                       [MEASURE_ALLOCATED_BYTES] = "allocated_bytes",
                                       [MEASURE_COUNT] = "whole",
                                       NULL};

static const struct member estimate_members[] = {
    CHOICE_MEMBER(struct estimate, verdict, verdicts),
    MEMBER(struct estimate, change),
    MEMBER(struct estimate, low),
    MEMBER(struct estimate, high),
    AMOUNT_MEMBER(struct estimate, base),
    AMOUNT_MEMBER(struct estimate, head),
};
static const struct schema estimate_schema = SCHEMA(struct estimate, estimate_members);

static const struct member function_members[] = {
    TEXT_MEMBER(struct function_change, name),
    STRUCT_MEMBER(struct function_change, inclusive, estimate_schema),
    STRUCT_MEMBER(struct function_change, self, estimate_schema),
    CHOICE_MEMBER(struct function_change, presence, presences),
    MEMBER(struct function_change, moved),
    MEMBER(struct function_change, explained_by),
    MEMBER(struct function_change, benchmark),
    MEMBER(struct function_change, per_iteration),
    MEMBER(struct function_change, blamed),
    STRUCT_MEMBER(struct function_change, finding, estimate_schema),
    MEMBER(struct function_change, excess),
    MEMBER(struct function_change, through),
    MEMBER(struct function_change, file),
    MEMBER(struct function_change, line),
};
static const struct schema function_schema = SCHEMA(struct function_change, function_members);

static const struct member memory_cause_members[] = {
    CHOICE_MEMBER(struct memory_cause, measure, measures),
    TEXT_MEMBER(struct memory_cause, name),
    MEMBER(struct memory_cause, file),
    MEMBER(struct memory_cause, line),
    STRUCT_MEMBER(struct memory_cause, amount, estimate_schema),
};
static const struct schema memory_cause_schema = SCHEMA(struct memory_cause, memory_cause_members);

static const struct member benchmark_members[] = {
    TEXT_MEMBER(struct benchmark_change, name),
    TEXT_MEMBER(struct benchmark_change, unit),
    MEMBER(struct benchmark_change, bigger_is_better),
    CHOICE_MEMBER(struct benchmark_change, presence, presences),
    FLAT_MEMBER(struct benchmark_change, estimate, estimate_schema),
    MEMBER(struct benchmark_change, cause),
    MEMBER(struct benchmark_change, unexplained),
};
static const struct schema benchmark_schema = SCHEMA(struct benchmark_change, benchmark_members);

static const struct member counts_members[] = {
    MEMBER(struct benchmark_counts, slower), MEMBER(struct benchmark_counts, faster),
    MEMBER(struct benchmark_counts, same),   MEMBER(struct benchmark_counts, inconclusive),
    MEMBER(struct benchmark_counts, added),  MEMBER(struct benchmark_counts, gone),
};
static const struct schema counts_schema = SCHEMA(struct benchmark_counts, counts_members);

#define MEASURE_MEMBER(key, measure)                                                         \
    {                                                                                        \
        key, offsetof(struct comparison, measures[measure]), MEMBER_STRUCT, &estimate_schema \
    }

static const struct member comparison_members[] = {
    CHOICE_MEMBER(struct comparison, verdict, verdicts),
    MEASURE_MEMBER("cpu", MEASURE_CPU),
    MEASURE_MEMBER("wall", MEASURE_WALL),
    MEASURE_MEMBER("peak_memory", MEASURE_PEAK_MEMORY),
    MEASURE_MEMBER("allocations", MEASURE_ALLOCATIONS),
    MEASURE_MEMBER("allocated_bytes", MEASURE_ALLOCATED_BYTES),
    STRUCT_MEMBER(struct comparison, whole, estimate_schema),
    CHOICE_MEMBER(struct comparison, whole_is, measures),
    TEXT_MEMBER(struct comparison, unit),
    CHOICE_MEMBER(struct comparison, kind, kinds),
    CHOICE_MEMBER(struct comparison, decided_by, measures),
    MEMBER(struct comparison, ruled_out),
    MEMBER(struct comparison, machine_factor),
    CHOICE_MEMBER(struct comparison, pairing, pairings),
    MEMBER(struct comparison, pairs),
    MEMBER(struct comparison, base_runs),
    MEMBER(struct comparison, head_runs),
    MEMBER(struct comparison, timed),
    MEMBER(struct comparison, waiting_changed),
    MEMBER(struct comparison, more_blocked),
    ARRAY_MEMBER(struct comparison, benchmarks, benchmark_schema),
    STRUCT_MEMBER(struct comparison, benchmark_counts, counts_schema),
    MEMBER(struct comparison, follows_benchmarks),
    ARRAY_MEMBER(struct comparison, functions, function_schema),
    ARRAY_MEMBER(struct comparison, memory_causes, memory_cause_schema),
    TEXT_MEMBER(struct comparison, reason),
    ARRAY_MEMBER(struct comparison, notes, text_schema),
};
const struct schema comparison_schema = SCHEMA(struct comparison, comparison_members);

struct comparison comparison_excerpt(const struct comparison *comparison, struct arena *arena)
{
    struct comparison chosen = *comparison;
    struct function_change functions[MOST_CHANGED_FUNCTIONS];
    chosen.functions.items = functions;
    chosen.functions.count = 0;
    chosen.benchmarks.count = MIN(chosen.benchmarks.count, MOST_SHOWN_BENCHMARKS);
    array_for_each (function, &comparison->functions)
        if (chosen.functions.count < LENGTH_OF(functions) && function->blamed)
            functions[chosen.functions.count++] = *function;
    json_auto_t *stored = schema_write(&comparison_schema, &chosen);
    struct comparison excerpt = {0};
    schema_read(&comparison_schema, stored, arena, &excerpt);
    return excerpt;
}
