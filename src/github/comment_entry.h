/* What one use of the action adds to the comment and the summary: its row and those of its parts,
 * as figures and plain text. Like a row, an entry lives in an arena, and text that it does not have
 * is null. The bundle holds it as ENTRY_FILE, and the comment holds those of the whole run. */
#ifndef FLAME_GITHUB_COMMENT_ENTRY_H
#define FLAME_GITHUB_COMMENT_ENTRY_H

#include "github/outcome.h"
#include "github/row.h"

#define ENTRY_FILE "result.json"

enum { LARGEST_ENTRY_FILE = 16 << 20 };

struct comment_entry {
    struct table_row row;
    ARRAY(struct table_row) parts; /* under `split` */
    const char *key, *commit;
    uint64_t attempt;
    struct outcome ending;

    /* Sentences. */
    const char *note;           /* what it was compared with, or why it was not */
    const char *pairing_choice; /* why the runs were paired as they were */
    const char *parts_note;     /* which parts the comparison of the whole leaves out */
    const char *history_note;   /* a step on the default branch, or its recent change */
    const char *step_commit;    /* the hash of that step */

    /* Only where a row is past its limit. */
    const char *accept_label;
    bool is_accepted; /* the pull request has that label */

    uint64_t run; /* that holds its artifacts */
    /* Their ids, or 0. */
    uint64_t graph, page, difference, history_page, gallery, bundle;
    /* Figures in the gallery that stand in for three of those, or 0. */
    uint64_t page_figure, difference_figure, history_figure;
    const char *preview; /* the URL of a picture to show inline */

    bool quiet;          /* it is not to be shown */
    const char *absorbs; /* a pattern: it stands for the entries of those names, merged */
};

typedef ARRAY(struct comment_entry) comment_entry_list;

extern const struct schema comment_entry_schema;

/* A new object, by key. */
json_t *comment_entries_to_json(const comment_entry_list *entries);
/* `stored` may be anything. */
comment_entry_list comment_entries_from_json(const json_t *stored, struct arena *arena);
struct comment_entry *comment_entries_find(const comment_entry_list *entries, const char *key);

/* Finds its artifacts in artifacts_of_run(). */
void comment_entry_link(struct comment_entry *entry, const json_t *artifact_ids);

/* Each is true if it holds for the entry's row or for a part's. */
bool comment_entry_has_news(const struct comment_entry *entry);
bool comment_entry_is_past_limit(const struct comment_entry *entry);

static inline bool comment_entry_fails_gate(const struct comment_entry *entry)
{
    return comment_entry_is_past_limit(entry) && !entry->is_accepted;
}

/* Of two with one key: whether the first replaces the second. */
bool comment_entry_is_newer(const struct comment_entry *entry, const struct comment_entry *other);

/* Whether the name or the key fits a pattern that may hold `*`. */
bool comment_entry_matches(const struct comment_entry *entry, const char *pattern);

#endif
