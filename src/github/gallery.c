#include "github/gallery.h"

#include <inttypes.h>

#include "github/base64.h"

#define PAGE_START                                                             \
    "<!doctype html>\n<meta charset=\"utf-8\">\n<title>Flame graphs</title>\n" \
    "<style>:root { color-scheme: light dark } body { margin: 0 }\n"           \
    "object, iframe { height: 90vh; border: 0 }\n"                             \
    "body > [id] { display: block; width: 100%; border-bottom: 1px solid gray }</style>\n"

/* An <object> runs its picture's script, but Chromium opens none whose URL passes 2 MiB. */
enum { LARGEST_LIVE_PICTURE = 1400 << 10, LARGEST_GALLERY = 128 << 20 };
enum { MOST_PAGES = 24, LARGEST_WITH_PAGES = 32 << 20 };

void gallery_deinit(struct gallery *gallery)
{
    buffer_deinit(&gallery->html);
}

uint64_t gallery_add(struct gallery *gallery, const struct buffer *svg)
{
    struct buffer *html = &gallery->html;
    bool is_live = svg->size <= LARGEST_LIVE_PICTURE;
    if (html->size > LARGEST_GALLERY)
        return 0;
    if (!gallery->figures++)
        buffer_append_text(html, PAGE_START);
    buffer_printf(html, "<%s id=\"%" PRIu64 "\" %s=\"data:image/svg+xml;base64,",
                  is_live ? "object" : "img", gallery->figures, is_live ? "data" : "src");
    base64_append(html, svg->data, svg->size);
    buffer_append_text(html, is_live ? "\"></object>\n" : "\">\n");
    return gallery->figures;
}

bool gallery_has_room_for_page(const struct gallery *gallery)
{
    return gallery->pages < MOST_PAGES && gallery->html.size < LARGEST_WITH_PAGES;
}

uint64_t gallery_add_page(struct gallery *gallery, const struct buffer *page)
{
    struct buffer *html = &gallery->html;
    if (!page->size)
        return 0;
    if (!gallery->figures++)
        buffer_append_text(html, PAGE_START);
    gallery->pages++;
    buffer_printf(html, "<iframe id=\"%" PRIu64 "\" srcdoc=\"", gallery->figures);
    for (const char *byte = page->data; byte < page->data + page->size; byte++)
        if (*byte == '"' || *byte == '&')
            buffer_append_text(html, *byte == '"' ? "&quot;" : "&amp;");
        else
            buffer_append_byte(html, *byte);
    buffer_append_text(html, "\"></iframe>\n");
    return gallery->figures;
}
