/* The parts of a profile, each as if it had been recorded by itself. */
#ifndef FLAME_FILES_OWN_PARTS_H
#define FLAME_FILES_OWN_PARTS_H

#include "profile/split.h"

/* Like profile_split(). A part's time also starts with its first sample and ends with its last, and
 * it has no advice about a runtime that only other parts ran. */
profile_parts profile_split_into_own_parts(const struct profile *profile,
                                           const struct view_options *view);

#endif
