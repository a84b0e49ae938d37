/* Writes the heaviest functions as text, in the columns of `pprof -top`, under a line that gives
 * the profile's name and quality. Names are fit for a terminal or a job's log. */
#ifndef FLAME_FORMAT_TOP_TABLE_H
#define FLAME_FORMAT_TOP_TABLE_H

#include "profile/call_tree.h"

struct top_options {
    uint64_t limit; /* of rows; 0 shows all */
    bool by_cumulative;
    bool full_names;
};

struct error *top_table_write(const struct profile *profile, const struct view_options *view,
                              const struct top_options *options, struct buffer *out);

#endif
