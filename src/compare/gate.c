#include "compare/gate.h"

#include <math.h>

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

/* Counts the failure, and describes it if `out` is not null. */
static size_t check(const char *what, const struct limit *limit, const struct estimate *estimate,
                    size_t earlier, struct buffer *out)
{
    if (!is_past(limit, estimate))
        return 0;
    if (!out)
        return 1;
    buffer_printf(out, "%s%s ", earlier ? "; " : "", what);
    if (estimate->base)
        buffer_printf(out, "grew by %s", format_change(estimate->change).text + 1);
    else
        buffer_printf(out, "is new and adds %s to the run",
                      format_change(estimate->change).text + 1);
    buffer_printf(out, ", past the limit of %g%%", 100 * limit->change);
    return 1;
}

static size_t check_all(const struct gate *gate, const struct comparison *comparison,
                        struct buffer *out)
{
    size_t failures = 0;
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        failures += check(measure_title(measure), &gate->measures[measure],
                          &comparison->measures[measure], failures, out);
    if (comparison->verdict != VERDICT_MORE)
        return failures;
    if (check("the whole run", &gate->sampled, &comparison->whole, failures, out))
        return failures + 1;
    array_for_each (function, &comparison->functions)
        if (function->blamed)
            failures += check(function->name, &gate->sampled, &function->inclusive, failures, out);
    return failures;
}

bool gate_fails(const struct gate *gate, const struct comparison *comparison)
{
    return check_all(gate, comparison, NULL);
}

void gate_describe_failure(const struct gate *gate, const struct comparison *comparison,
                           struct buffer *out)
{
    check_all(gate, comparison, out);
}

void gate_note_unjudged(const struct gate *gate, struct comparison *comparison)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (gate->measures[measure].is_set && !estimate_is_known(&comparison->measures[measure]))
            comparison_add_note(comparison,
                                "The limit on %s is not judged, since not every run recorded that.",
                                measure_title(measure));
}
