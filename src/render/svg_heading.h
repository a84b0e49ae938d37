/* What stands above the frames of an SVG: title, summary, warnings and legend. */
#ifndef FLAME_RENDER_SVG_HEADING_H
#define FLAME_RENDER_SVG_HEADING_H

#include "render/picture.h"

/* Returns the height that it takes. */
double svg_heading_write(const struct picture *picture, const struct legend *legend,
                         struct buffer *out);

/* One line of text at the left margin, on this baseline. */
void svg_line_write(const char *css_class, double y, const char *text, struct buffer *out);

#endif
