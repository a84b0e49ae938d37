/* Where in a blamed function the change lies. */
#ifndef FLAME_COMPARE_BLAME_LINE_H
#define FLAME_COMPARE_BLAME_LINE_H

#include "compare/paths.h"

/* Sets `file` and `line` of the blamed functions that head has: the line that gained the most, or
 * the function's first where no line stands out. */
struct error *blame_lines(struct comparison *comparison, const struct evidence *evidence,
                          const struct compare_options *options, const struct paths *paths);

#endif
