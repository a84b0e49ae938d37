/* A comparison as a row keeps it, so that compare/describe.h can put it in words in a later job.
 * Whatever describe.h reads of a comparison must be in the schema. */
#ifndef FLAME_GITHUB_STORED_COMPARISON_H
#define FLAME_GITHUB_STORED_COMPARISON_H

#include "compare/compare.h"
#include "github/schema.h"

enum { MOST_CHANGED_FUNCTIONS = 6, MOST_SHOWN_BENCHMARKS = 50 };

extern const struct schema comparison_schema;

/* A copy that lives in the arena, with only the first few functions that are blamed. */
struct comparison comparison_excerpt(const struct comparison *comparison, struct arena *arena);

#endif
