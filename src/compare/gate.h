/* `fail-on-regression`: a slowdown that is too much. */
#ifndef FLAME_COMPARE_GATE_H
#define FLAME_COMPARE_GATE_H

#include "compare/compare.h"

/* A zeroed gate is off. */
struct gate {
    bool is_on;
    double limit; /* 0.1 is 10% */
};

/* Takes "10%" or "10", and turns the gate on. Anything else is a usage error. */
struct error *gate_parse(const char *text, struct gate *gate);

/* Whether the interval of a blamed function, or of the whole, lies above the limit. */
bool gate_fails(const struct gate *gate, const struct comparison *comparison);

#endif
