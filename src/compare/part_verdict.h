/* What sets the verdict on a part apart from that on a whole run. */
#ifndef FLAME_COMPARE_PART_VERDICT_H
#define FLAME_COMPARE_PART_VERDICT_H

#include "compare/compare.h"

/* Against a stored baseline, a part that is slower throughout looks like a slower machine. The
 * other parts tell the two apart: `among_parts` is this part in a comparison where each part is one
 * function. If it was blamed there, that settles a comparison that was inconclusive. */
void part_verdict_from_others(struct comparison *comparison,
                              const struct function_change *among_parts);

/* Widens the intervals by a few samples, and so that `count` parts together raise no more false
 * alarms than one would. A change that is then no longer certain becomes inconclusive. `head` is a
 * run of the part. */
void part_verdict_widen(struct comparison *comparison, const struct profile *head, size_t count,
                        bool in_action);

#endif
