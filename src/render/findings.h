/* From the functions that a comparison found changed to the frames that show it. */
#ifndef FLAME_RENDER_FINDINGS_H
#define FLAME_RENDER_FINDINGS_H

#include "render/render.h"

/* By call, whether its change is beyond noise: the calls of those functions, their callers, and the
 * callees that carry their change. The caller owns the result. */
bool *findings_mark_calls(const struct call_tree *tree, const struct findings *findings);

#endif
