/* Several pictures and pages as one web page. An action can make only a fixed number of uploads,
 * and only a file that is uploaded by itself opens in the browser. Figure N is at the fragment #N.
 */
#ifndef FLAME_GITHUB_GALLERY_H
#define FLAME_GITHUB_GALLERY_H

#include "base/buffer.h"

/* A zeroed gallery is empty. */
struct gallery {
    struct buffer html;
    uint64_t figures, pages; /* the pages are figures too */
};

void gallery_deinit(struct gallery *gallery);

/* Returns the figure's number, or 0 if the page has grown too large for a browser. */
uint64_t gallery_add(struct gallery *gallery, const struct buffer *svg);

/* The browser runs every page at once, so there is room for only a few. */
bool gallery_has_room_for_page(const struct gallery *gallery);
/* Returns the number of the HTML page's figure, or 0 if it is empty. */
uint64_t gallery_add_page(struct gallery *gallery, const struct buffer *page);

#endif
