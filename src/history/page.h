/* A trend as one file that needs nothing else. */
#ifndef FLAME_HISTORY_PAGE_H
#define FLAME_HISTORY_PAGE_H

#include "base/buffer.h"
#include "history/trend.h"

/* The findings, and a chart of each series. */
void trend_write_html(const struct trend *trend, const char *title, struct buffer *out);
/* Without a script, and with fewer charts. */
void trend_write_svg(const struct trend *trend, const char *title, struct buffer *out);

/* A page that links those of these names, which lie beside it. */
void trend_write_index(const string_list *names, struct buffer *out);

#endif
