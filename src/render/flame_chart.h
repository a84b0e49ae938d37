/* The layout of a flame chart: stacks in the order in which they ran. Threads that overlap in time
 * get lanes of their own, the heaviest next to the root. */
#ifndef FLAME_RENDER_FLAME_CHART_H
#define FLAME_RENDER_FLAME_CHART_H

#include "render/layout.h"

/* Needs tracks_exist(). */
void flame_chart_lay_out(const struct call_tree *tree, struct detail detail,
                         struct box_layout *layout);

#endif
