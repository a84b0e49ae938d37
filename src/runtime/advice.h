/* Advice for Node.js, the JVM and Python, when one of them ran without a flag that profilers need.
 */
#ifndef FLAME_RUNTIME_ADVICE_H
#define FLAME_RUNTIME_ADVICE_H

#include "base/id_map.h"
#include "profile/profile.h"

/* Whether a live process's arguments and environment show that, if it is a JVM, it keeps no frame
 * pointers. Its stacks then skip compiled callers, and nothing in them gives that away. */
bool process_lacks_java_frame_pointers(uint32_t pid);

/* Adds a note that names the flag, for each such runtime with a fair part of a named profile.
 * `without_frame_pointers` holds the pids for which the above was true. */
void profile_add_runtime_notes(struct profile *profile,
                               const struct id_map *without_frame_pointers);

#endif
