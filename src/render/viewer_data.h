/* A flame chart and the settings, as the viewers read them (viewer/chart.js and settings.js). */
#ifndef FLAME_RENDER_VIEWER_DATA_H
#define FLAME_RENDER_VIEWER_DATA_H

#include <jansson.h>

#include "render/picture.h"

/* Appends the table "chart", in at most `limit` bytes if the picture is bounded. `*layout` becomes
 * what was written. */
void viewer_data_write_chart(const struct picture *picture, struct box_layout *layout, size_t limit,
                             struct buffer *out);

/* Appends the element "settings", which is JSON. Takes over `extra`, an object whose keys are
 * added; it may be null. */
void viewer_data_write_settings(const struct picture *picture, json_t *extra, struct buffer *out);

#endif
