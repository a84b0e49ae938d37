/* The frames of an SVG, complete without script. */
#ifndef FLAME_RENDER_SVG_FRAMES_H
#define FLAME_RENDER_SVG_FRAMES_H

#include "render/picture.h"

/* Draws the layout from `top` down, with a time axis if it has one. Returns the bottom. */
double svg_frames_write(const struct picture *picture, const struct box_layout *layout, double top,
                        struct buffer *out);

#endif
