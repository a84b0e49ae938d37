/* The profile as the viewers read it (viewer/profile.js): <metadata> elements, which SVG and HTML
 * treat alike. The settings are JSON. The rest are tables with a line for each record, whose
 * numbers are separated by blanks and leave out zeros at the end. */
#ifndef FLAME_RENDER_VIEWER_DATA_H
#define FLAME_RENDER_VIEWER_DATA_H

#include <jansson.h>

#include "render/picture.h"

/* Appends the layout's boxes, styles and texts as the tables NAME-boxes, NAME-styles and
 * NAME-texts, in at most `limit` bytes if the picture is bounded. `*layout` becomes what was
 * written. */
void viewer_data_write_layout(const struct picture *picture, struct box_layout *layout,
                              const char *name, size_t limit, struct buffer *out);

/* Appends the settings, with the legend of this layout. Takes over `extra`, an object whose keys
 * are added; it may be null. */
void viewer_data_write_settings(const struct picture *picture, const struct box_layout *layout,
                                json_t *extra, struct buffer *out);

void viewer_data_write_record(const uint64_t *numbers, size_t count, struct buffer *out);

#endif
