/* Takes frames out of stacks, as pprof's -hide and -show do, so that their weight is their
 * caller's. A frame matches by its function, its source file or its binary. Only filter.c needs
 * this. */
#ifndef FLAME_PROFILE_HIDE_H
#define FLAME_PROFILE_HIDE_H

#include "profile/filter.h"

/* Where pprof drops a sample that has no frame left, it gets this one here. */
#define MARKER_HIDDEN "[hidden]"

/* Adds the stacks that are left to the profile, and changes no row. `*stacks` gives the new id for
 * each old one, and the caller owns it. */
struct error *hide_frames(struct profile *profile, const struct filter_options *options,
                          stack_id **stacks);

#endif
