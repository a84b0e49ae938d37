/* Finds the functions in which a change starts, by forward selection: the part that best explains
 * the difference between the sides is taken out, again and again, until the rest has all changed
 * alike. That rest tells the speed of the machine. */
#ifndef FLAME_COMPARE_CAUSES_H
#define FLAME_COMPARE_CAUSES_H

#include "compare/moved_work.h"

struct cause {
    struct function_part function;
    side_weights weights; /* with moved work on both sides */
    struct shift shift;
};

struct causes {
    ARRAY(struct cause) found; /* the best explanation first */
    uint8_t *of_path;          /* 1 for a path of the first cause, and so on; 0 for the rest */
    struct machine_factor machine;
};

/* If `is_change_known`, the whole has proven a change, and the scope's machine factor is known from
 * it. Otherwise a cause is the proof, and its share must have shifted whatever the machine did. */
struct causes find_causes(const struct scope *scope, bool is_change_known);
void causes_deinit(struct causes *causes);

#endif
