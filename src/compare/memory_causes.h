/* Where both sides have a heap profile: the functions behind a change in a measure of memory. */
#ifndef FLAME_COMPARE_MEMORY_CAUSES_H
#define FLAME_COMPARE_MEMORY_CAUSES_H

#include "compare/compare.h"

/* Fills `memory_causes`, for the measures that have changed. */
struct error *find_memory_causes(struct comparison *comparison, const struct evidence *evidence,
                                 const struct compare_options *options);

#endif
