/* From the functions that a comparison found changed to the frames that show it. */
#ifndef FLAME_RENDER_FINDINGS_H
#define FLAME_RENDER_FINDINGS_H

#include "render/render.h"

enum finding { FINDING_NONE, FINDING_CHANGED, FINDING_BLAMED };

/* By name in the tree. The caller owns the result. */
enum finding *findings_by_name(const struct call_tree *tree, const struct findings *findings);

/* A call's weight in the base, scaled for comparing. */
static inline double findings_weight_before(const struct call_tree *tree,
                                            const struct findings *findings, size_t call)
{
    return (double)call_tree_extras(tree, (call_id)call)->total_before * findings->base_scale;
}

/* By call, whether its change is beyond noise: the calls of those functions, their callers, and the
 * callees that carry their change. The caller owns the result. */
bool *findings_mark_calls(const struct call_tree *tree, const struct findings *findings);

#endif
