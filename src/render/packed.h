/* Tables for the viewers (viewer/packed.js), as a <metadata> element, which SVG and HTML treat
 * alike. It holds columns, each after its size in bytes, deflated and in base64. A column is
 * varints, or lines of text. */
#ifndef FLAME_RENDER_PACKED_H
#define FLAME_RENDER_PACKED_H

#include "base/buffer.h"

/* Appends the element NAME-METRIC, and frees the columns. */
void packed_write(const char *name, size_t metric, struct buffer *columns, size_t count,
                  struct buffer *out);

#endif
