/* Writes the callers and callees of functions as text, with the figures of `pprof -peek`. */
#ifndef FLAME_FORMAT_PEEK_TABLE_H
#define FLAME_FORMAT_PEEK_TABLE_H

#include "profile/call_tree.h"

struct peek_options {
    const char *functions; /* see function_choice.h */
    bool full_names;
};

/* Writes nothing if no function matches. */
struct error *peek_table_write(const struct profile *profile, const struct view_options *view,
                               const struct peek_options *options, struct buffer *out);

#endif
