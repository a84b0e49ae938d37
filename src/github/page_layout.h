/* The Markdown of a page whose contents are settled. Only page.c needs this. */
#ifndef FLAME_GITHUB_PAGE_LAYOUT_H
#define FLAME_GITHUB_PAGE_LAYOUT_H

#include "github/run.h"

struct layout {
    const struct run *run;
    const json_t *entries; /* an array, the most important first */
    size_t shown;          /* the rest are only counted */
    bool is_abridged;
};

void page_lay_out(const struct layout *layout, struct buffer *out);

#endif
