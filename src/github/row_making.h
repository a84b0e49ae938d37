/* Fills a row from a profile and a comparison, and finds their places in the repository. A function
 * or a line is named only if enough samples stand behind its share. */
#ifndef FLAME_GITHUB_ROW_MAKING_H
#define FLAME_GITHUB_ROW_MAKING_H

#include "github/row.h"

/* What links a profile to the repository. Both may be null. */
struct source_code {
    const json_t *paths;         /* checkout_sources() */
    const json_t *changed_lines; /* pull_changed_lines() */
};

/* The name is the profile's. */
struct error *row_describe(struct table_row *row, const struct profile *profile,
                           const struct view_options *view, const struct source_code *code,
                           struct arena *arena);

/* `head` are the runs that were compared. */
void row_set_comparison(struct table_row *row, const struct comparison *comparison,
                        struct runs head, const struct source_code *code, struct arena *arena);

#endif
