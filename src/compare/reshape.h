/* Inlining and renaming move time from one name to another under the same caller. Left alone, that
 * would read as one function that got slower and one that got faster. */
#ifndef FLAME_COMPARE_RESHAPE_H
#define FLAME_COMPARE_RESHAPE_H

#include "compare/paths.h"

/* Where a caller lost callees and gained about as much elsewhere under itself, or the reverse,
 * counts those callees as part of it on both sides. */
void paths_undo_reshaping(struct paths *paths);

#endif
