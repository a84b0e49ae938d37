/* The Markdown of a page whose contents are settled. Only page.c needs this. */
#ifndef FLAME_GITHUB_PAGE_LAYOUT_H
#define FLAME_GITHUB_PAGE_LAYOUT_H

#include "github/comment_entry.h"
#include "github/run.h"

struct layout {
    const struct run *run;
    comment_entry_list entries; /* the most important first */
    size_t shown;               /* the rest are only counted */
    size_t with_all_cells;      /* the rest lack the hottest function and the base's figures */
    bool is_abridged;
};

void page_lay_out(const struct layout *layout, struct buffer *out);

#endif
