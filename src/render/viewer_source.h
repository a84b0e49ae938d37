/* The hot functions' source, as the page reads it (viewer/source_view.js). */
#ifndef FLAME_RENDER_VIEWER_SOURCE_H
#define FLAME_RENDER_VIEWER_SOURCE_H

#include "source/listing.h"

/* Appends the table "source", whose one column is JSON. */
void viewer_source_write(const struct source_listing *listing, struct buffer *out);

#endif
