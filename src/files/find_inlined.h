/* `collapse --inline`: looks up the frames of perf script text in the binaries that it names. */
#ifndef FLAME_FILES_FIND_INLINED_H
#define FLAME_FILES_FIND_INLINED_H

#include "profile/profile.h"

/* The text holds no build IDs, so a binary is believed only where it has the stated function at the
 * stated address. `symbol_directory` may be null. */
void find_inlined_calls(struct profile *profile, const char *symbol_directory);

#endif
