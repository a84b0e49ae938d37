/* What the lines of a listing weighed in an older profile, the base.
 *
 * The base's source is not known. A line is found again by its distance from the start of its
 * function. If it explains the weights much better that lines were added or removed at one place
 * in the function, that is assumed, and reported. */
#ifndef FLAME_SOURCE_LINE_CHANGES_H
#define FLAME_SOURCE_LINE_CHANGES_H

#include "source/listing.h"

/* Borrows both tables. */
struct line_comparison {
    const struct line_weights *base, *head;
    double factor;                   /* brings base to the unit and the number of runs of head */
    double base_sample, head_sample; /* what one sample weighs, in that unit; 0 where unknown */
    ARRAY(uint32_t) base_functions;  /* their nodes, by name */
};

/* Fails unless both measure the same thing. */
struct error *line_comparison_init(struct line_comparison *comparison,
                                   const struct line_weights *base, size_t base_runs,
                                   const struct line_weights *head, size_t head_runs);
/* Accepts a zeroed one. */
void line_comparison_deinit(struct line_comparison *comparison);

struct line_change {
    uint64_t before; /* cumulative */
    int direction;   /* 1 or -1 for a change that is large and beyond sampling noise; else 0 */
};

struct listed_change {
    struct line_change whole;
    struct line_change *lines; /* as in the listed function; zeroed for inlined lines */
    uint64_t elsewhere;        /* what base had on lines that are not listed */
    uint32_t moved_from;       /* in head, the first line that is taken to have moved; or 0 */
    int moved_by;
};

/* The caller frees `lines`. */
struct listed_change line_comparison_of(const struct line_comparison *comparison,
                                        const struct listed_function *function);

#endif
