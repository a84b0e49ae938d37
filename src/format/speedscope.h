/* Writes speedscope's JSON: one sampled profile for each root frame of a thread, in time order
 * where the profile has a timeline. */
#ifndef FLAME_FORMAT_SPEEDSCOPE_H
#define FLAME_FORMAT_SPEEDSCOPE_H

#include "profile/call_tree.h"

struct error *speedscope_write(const struct profile *profile, const struct view_options *view,
                               struct buffer *out);

#endif
