#include "github/gallery.h"

#include <inttypes.h>

#include "github/base64.h"

#define PAGE_START                                                                           \
    "<!doctype html>\n<meta charset=\"utf-8\">\n<title>Flame graphs</title>\n"               \
    "<style>:root { color-scheme: light dark } body { margin: 0 } object { height: 90vh }\n" \
    "body > * { display: block; width: 100%; border-bottom: 1px solid gray }</style>\n"

/* An <object> runs its picture's script, but Chromium opens none whose URL passes 2 MiB. */
enum { LARGEST_LIVE_PICTURE = 1400 << 10, LARGEST_PAGE = 128 << 20 };

void gallery_deinit(struct gallery *gallery)
{
    buffer_deinit(&gallery->html);
}

uint64_t gallery_add(struct gallery *gallery, const struct buffer *svg)
{
    struct buffer *html = &gallery->html;
    bool is_live = svg->size <= LARGEST_LIVE_PICTURE;
    if (html->size > LARGEST_PAGE)
        return 0;
    if (!gallery->figures++)
        buffer_append_text(html, PAGE_START);
    buffer_printf(html, "<%s id=\"%" PRIu64 "\" %s=\"data:image/svg+xml;base64,",
                  is_live ? "object" : "img", gallery->figures, is_live ? "data" : "src");
    base64_append(html, svg->data, svg->size);
    buffer_append_text(html, is_live ? "\"></object>\n" : "\">\n");
    return gallery->figures;
}
