/* `collapse --inline`: looks up the frames of perf script text in the binaries that it names. */
#ifndef FLAME_FORMAT_PERF_SCRIPT_INLINES_H
#define FLAME_FORMAT_PERF_SCRIPT_INLINES_H

#include "profile/profile.h"

/* The text holds no build IDs, so a binary is believed only where it has the stated function at the
 * stated address. `symbol_directory` may be null. */
void perf_script_find_inlined(struct profile *profile, const char *symbol_directory);

#endif
