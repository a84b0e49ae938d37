/* The heaviest branches of a call tree, as a few lines of text with bars:
 *
 *   ██████████ 100%  app › … › main
 *   ██████      60%  ├─ parse › read_token
 *   ███         30%  └─ emit
 *
 * Calls that pass nearly all of their time to one callee share a line with it. */
#ifndef FLAME_GITHUB_HOT_PATH_H
#define FLAME_GITHUB_HOT_PATH_H

#include "profile/call_tree.h"

/* Every line starts with its bar, so no name can end a fenced block around them. A branch that
 * weighs less than `least_weight` is left out. */
void hot_path_write(const struct call_tree *tree, uint64_t least_weight, struct buffer *out);

#endif
