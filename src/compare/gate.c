#include "compare/gate.h"

#include <math.h>

#include "compare/benchmark_estimate.h"
#include "compare/describe.h"

#define BLANKS " \t\r\n"
#define SEPARATORS ",;" BLANKS

/* Skips the name of a measure, in which a hyphen, an underscore and a space are all one. */
static struct limit *take_measure(const char **text, struct gate *gate)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const char *key = measure_key(measure);
        const char *next = *text;
        while (*key && *next && (*key == '_' ? !!strchr("-_ ", *next) : (*next | ' ') == *key)) {
            key++;
            next++;
        }
        if (!*key) {
            *text = next + strspn(next, ":=" BLANKS);
            return &gate->measures[measure];
        }
    }
    return &gate->sampled;
}

struct error *gate_parse(const char *text, struct gate *gate)
{
    *gate = (struct gate){.is_on = true};
    const char *next = text + strspn(text, SEPARATORS);
    do {
        struct limit *limit = take_measure(&next, gate);
        char *end;
        double percent = strtod(next, &end);
        if (end == next || !isfinite(percent) || percent < 0)
            return error_usage("'%s' is not a percentage or a list of limits; give 10%%, or some "
                               "of 'cpu 5%%, wall 20%%, peak-memory 10%%, allocations 1%%, "
                               "allocated-bytes 5%%'",
                               text);
        if (limit->is_set)
            return error_usage("'%s' gives one limit twice; keep one, and write 2.5%% with a point",
                               text);
        if (*end == ',' && end[1] >= '0' && end[1] <= '9')
            return error_usage("'%s' has a comma in a number; write 2.5%% with a point", text);
        *limit = (struct limit){true, percent / 100};
        next = end + strspn(end, "%" SEPARATORS);
    } while (*next);
    return NULL;
}

static bool is_past(const struct limit *limit, const struct estimate *estimate)
{
    return limit->is_set && estimate->verdict == VERDICT_MORE && estimate->low > limit->change;
}

static void begin_failure(struct buffer *out, const char *name)
{
    buffer_printf(out, "%s%.200s ", out->size ? "; " : "", name);
}

static void end_failure(struct buffer *out, const struct limit *limit)
{
    buffer_printf(out, ", past the limit of %g%%", 100 * limit->change);
}

/* Returns whether it failed. */
static bool check(const char *name, const struct limit *limit, const struct estimate *estimate,
                  struct buffer *out)
{
    if (!is_past(limit, estimate))
        return false;
    begin_failure(out, name);
    buffer_printf(out, estimate->base ? "grew by %s" : "is new and adds %s to the run",
                  format_change(estimate->change).text + 1);
    end_failure(out, limit);
    return true;
}

const struct limit *gate_limit_of(const struct gate *gate, const struct benchmark_change *benchmark)
{
    const struct limit *measures = gate->measures;
    const struct limit *own = &gate->sampled;
    if (benchmark_is_speed(benchmark))
        own = &measures[measures[MEASURE_WALL].is_set || gate->sampled.is_set ? MEASURE_WALL
                                                                              : MEASURE_CPU];
    else if (!strcmp(benchmark->unit, "allocs/op"))
        own = &measures[MEASURE_ALLOCATIONS];
    else if (!strcmp(benchmark->unit, "B/op"))
        own = &measures[MEASURE_ALLOCATED_BYTES];
    return own->is_set ? own : &gate->sampled;
}

static void check_benchmarks(const struct gate *gate, const struct comparison *comparison,
                             struct buffer *out)
{
    enum { MOST_NAMED = 3 };
    size_t failures = 0;
    array_for_each (benchmark, &comparison->benchmarks) {
        const struct limit *limit = gate_limit_of(gate, benchmark);
        const struct estimate worsening = benchmark_worsening(benchmark);
        if (!is_past(limit, &worsening) || ++failures > MOST_NAMED)
            continue;
        begin_failure(out, benchmark->name);
        buffer_append_text(out, benchmark->bigger_is_better ? "fell" : "grew");
        if (worsening.base)
            buffer_printf(out, " by %s", format_change(worsening.change).text + 1);
        else
            buffer_append_text(out, " from 0");
        end_failure(out, limit);
    }
    if (failures > MOST_NAMED)
        buffer_printf(out, "; and %zu more", failures - MOST_NAMED);
}

/* Empty if nothing failed. */
static struct buffer list_failures(const struct gate *gate, const struct comparison *comparison)
{
    struct buffer out = {0};
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        check(measure_title(measure), &gate->measures[measure], &comparison->measures[measure],
              &out);
    check_benchmarks(gate, comparison, &out);
    if (comparison->verdict != VERDICT_MORE || comparison->follows_benchmarks ||
        check("the whole run", &gate->sampled, &comparison->whole, &out))
        return out;
    array_for_each (function, &comparison->functions)
        if (function->blamed)
            check(function->name, &gate->sampled, &function->inclusive, &out);
    return out;
}

bool gate_fails(const struct gate *gate, const struct comparison *comparison)
{
    AUTO_BUFFER failures = list_failures(gate, comparison);
    return failures.size;
}

void gate_describe_failure(const struct gate *gate, const struct comparison *comparison,
                           struct buffer *out)
{
    AUTO_BUFFER failures = list_failures(gate, comparison);
    buffer_append_text(out, buffer_text(&failures));
}

static bool is_judged(const struct gate *gate, const struct comparison *comparison,
                      enum measure measure)
{
    array_for_each (benchmark, &comparison->benchmarks)
        if (gate_limit_of(gate, benchmark) == &gate->measures[measure])
            return true;
    return estimate_is_known(&comparison->measures[measure]);
}

void gate_note_unjudged(const struct gate *gate, struct comparison *comparison)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (gate->measures[measure].is_set && !is_judged(gate, comparison, measure))
            comparison_add_note(comparison,
                                "The limit on %s is not judged, since not every run recorded that.",
                                measure_title(measure));
}
