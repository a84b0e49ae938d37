/* Writes folded stacks: "root;caller;leaf 12", one line per distinct stack, in byte order of the
 * stacks. A profile with a METRIC_BEFORE gets two counts a line: before, then after. */
#ifndef FLAME_FORMAT_FOLDED_WRITER_H
#define FLAME_FORMAT_FOLDED_WRITER_H

#include "profile/call_tree.h"

struct error *folded_write(const struct profile *profile, const struct view_options *view,
                           struct buffer *out);

/* The same on standard output, without holding all the text. */
struct error *folded_print(const struct profile *profile, const struct view_options *view);

#endif
