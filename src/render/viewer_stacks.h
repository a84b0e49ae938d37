/* The whole call tree as the viewers read it (viewer/stacks.js), from which they work out every
 * figure. Where it does not fit, the lightest calls are left out, their weight stays with their
 * callers as "omitted", and the heaviest functions' exact totals are added. */
#ifndef FLAME_RENDER_VIEWER_STACKS_H
#define FLAME_RENDER_VIEWER_STACKS_H

#include "render/picture.h"

/* Appends the table "stacks", in at most `limit` bytes if the picture is bounded. Returns, by call,
 * its place in that table, or TABLE_ABSENT where it was left out. The caller frees that. */
uint32_t *viewer_stacks_write(struct picture *picture, size_t limit, struct buffer *out);

#endif
