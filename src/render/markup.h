/* Text and numbers for SVG and HTML. A picture holds some hundred thousand numbers, which printf
 * would take longer over than everything else together. */
#ifndef FLAME_RENDER_MARKUP_H
#define FLAME_RENDER_MARKUP_H

#include "base/buffer.h"

/* Any bytes, as the content of an element or of an attribute in double quotes. */
void markup_append_text(struct buffer *out, const char *text);

/* Each of these appends `prefix` as it is, and then the number. */
void markup_append_integer(struct buffer *out, const char *prefix, uint64_t value);
/* Not negative, and always with two decimals. */
void markup_append_hundredths(struct buffer *out, const char *prefix, double value);
/* The same without zeros at the end. */
void markup_append_pixels(struct buffer *out, const char *prefix, double value);
/* 0xrrggbb as "rgb(r,g,b)", the form that readers of flame graphs know. */
void markup_append_colour(struct buffer *out, const char *prefix, uint32_t colour);

#endif
