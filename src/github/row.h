/* What the comment and the summary say about one profile. A row is a JSON object:
 *
 *   name            plain text
 *   wall, cpu       the rest are Markdown, and are left out where there is nothing to say
 *   hottest         a table cell
 *   touched         one line
 *   details         blocks: the top functions, the hot path, the quality and the advice */
#ifndef FLAME_GITHUB_ROW_H
#define FLAME_GITHUB_ROW_H

#include "github/json.h"
#include "profile/call_tree.h"

/* What links a profile to the repository. The two objects may be null. */
struct source_code {
    const char *url;             /* of the commit's files: <server>/<repository>/blob/<commit> */
    const json_t *paths;         /* checkout_sources() */
    const json_t *changed_lines; /* pull_changed_lines() */
};

/* Adds the keys above to `row`. The name is the profile's. */
struct error *row_describe(json_t *row, const struct profile *profile,
                           const struct view_options *view, const struct source_code *code);

/* Sets a key to Markdown, which may have several lines; does nothing if it is empty. */
void row_set_markdown(json_t *row, const char *key, struct buffer *markdown);

#endif
