#include "compare/gate.h"

#include <math.h>

struct error *gate_parse(const char *text, struct gate *gate)
{
    char *end;
    double percent = strtod(text, &end);
    if (end == text || !isfinite(percent) || percent < 0 || end[strspn(end, "% \t\r\n")])
        return error_usage("'%s' is not a percentage; give one such as 10%%", text);
    *gate = (struct gate){true, percent / 100};
    return NULL;
}

static bool is_past(const struct gate *gate, const struct estimate *estimate)
{
    return estimate->verdict == VERDICT_SLOWER && estimate->low > gate->limit;
}

bool gate_fails(const struct gate *gate, const struct comparison *comparison)
{
    if (!gate->is_on || comparison->verdict != VERDICT_SLOWER)
        return false;
    array_for_each (function, &comparison->functions)
        if (function->blamed && is_past(gate, &function->inclusive))
            return true;
    return is_past(gate, &comparison->whole);
}
