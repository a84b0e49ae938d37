/* All that one use of the action has to tell. An entry is a row (row.h) with more keys:
 *
 *   key, commit, attempt   which use it is, and which re-run
 *   status                 the command's; `outcome` is the same as a table cell
 *   parts                  rows, under `split`
 *   verdict                and, in Markdown: change (a cell), headline (a line), changes
 *   note                   plain text: what it was compared with, or why it was not
 *   run                    the run that holds its pictures
 *   graph, difference,     the ids of its artifacts
 *     gallery, bundle
 *   figure,                where its pictures are in the gallery, if not in artifacts of their own;
 *     difference_figure    each part has a figure too
 *   preview                the URL of a picture to show inline
 *   quiet                  it is not to be shown
 *   absorbs                a pattern: it stands for the entries of those names, merged
 *
 * The bundle holds it as ENTRY_FILE, with a `recipe` for making it again from the bundle's
 * profiles, and the comment holds those of the whole run. */
#ifndef FLAME_GITHUB_ENTRY_H
#define FLAME_GITHUB_ENTRY_H

#include "compare/compare.h"
#include "github/json.h"

#define ENTRY_FILE "result.json"
#define NO_BASELINE "no-baseline"

enum { LARGEST_ENTRY_FILE = 16 << 20 };

void entry_add_comparison(json_t *entry, const struct comparison *comparison);

/* Finds its artifacts in artifacts_of_run(). */
void entry_link(json_t *entry, const json_t *artifact_ids);

/* Whether it is slower or faster. */
bool entry_has_changed(const json_t *entry);
/* Of two with one key: whether the first replaces the second. */
bool entry_is_newer(const json_t *entry, const json_t *other);

/* Whether the name or the key fits a pattern that may hold `*`. */
bool entry_matches(const json_t *entry, const char *pattern);

#endif
