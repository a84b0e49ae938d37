/* Writes a listing as text: each line of source behind its weights, as `pprof -list` does. */
#ifndef FLAME_FORMAT_LISTING_TABLE_H
#define FLAME_FORMAT_LISTING_TABLE_H

#include "source/line_changes.h"

/* `tree` is that of the listing's line weights. `comparison` may be null. */
void listing_table_write(const struct source_listing *listing, const struct call_tree *tree,
                         const struct line_comparison *comparison, bool full_names,
                         struct buffer *out);

#endif
