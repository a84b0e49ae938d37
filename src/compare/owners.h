/* Which code is the user's own: what lies under the checkout, else the main program less system
 * headers. A change is blamed there, since that is where it can be fixed. */
#ifndef FLAME_COMPARE_OWNERS_H
#define FLAME_COMPARE_OWNERS_H

#include "compare/paths.h"

/* By call. A null checkout holds nothing. The caller frees the result. */
enum origin *find_origins(const struct call_tree *tree, const char *const checkouts[SIDES]);

/* Sets `is_own`, and each path's owner. A function that only one side has was added, renamed or
 * inlined, and its work counts as its caller's on both sides. A stack with none of the user's code
 * is owned by its last frame before the kernel. */
void paths_assign_owners(struct paths *paths);

#endif
