/* Entries laid out as Markdown, for the comment and the job summary: the verdict, a table, and each
 * row's details folded away. */
#ifndef FLAME_GITHUB_PAGE_H
#define FLAME_GITHUB_PAGE_H

#include "github/comment_entry.h"
#include "github/run.h"

struct page {
    const struct run *run;
    const comment_entry_list *entries;
    size_t limit; /* bytes */
    /* Appends what must fit beside the Markdown; may be null. It gets the entries without what the
     * page had to leave out, or null if there is no room for them at all. */
    void (*write_state)(const struct run *run, const comment_entry_list *entries,
                        struct buffer *out);
};

/* To stay within the limit it drops, in this order: details, parts, the state, the hottest
 * functions with the base's figures, rows. What is slower or has failed is kept longest. */
void page_write(const struct page *page, struct buffer *out);

#endif
