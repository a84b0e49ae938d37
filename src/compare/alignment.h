/* An edit shifts the functions after it, and a loop that then straddles a cache line or a fetch
 * window runs at another speed, in every run. That is not the author's doing. */
#ifndef FLAME_COMPARE_ALIGNMENT_H
#define FLAME_COMPARE_ALIGNMENT_H

#include "compare/paths.h"

/* If the change in CPU time is one that alignment can cause, and lies in functions that moved
 * within their cache line while their code stayed the same, this takes the blame from them. It then
 * returns a sentence that says so, with the compiler's flag that rules it out, which the comparison
 * owns. Else null. */
const char *attribute_to_alignment(struct comparison *comparison, const struct evidence *evidence);

#endif
