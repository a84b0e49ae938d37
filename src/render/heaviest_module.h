/* Functions of one name in several files are one call: the loader's `_start` and the program's. */
#ifndef FLAME_RENDER_HEAVIEST_MODULE_H
#define FLAME_RENDER_HEAVIEST_MODULE_H

#include "profile/call_tree.h"

/* Has each call described by the module that has most of its weight, not by the first that was
 * seen. The tree is not reversed. */
void call_tree_prefer_heaviest_modules(struct call_tree *tree);

#endif
