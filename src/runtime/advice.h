/* Advice for a runtime whose own functions a profile lacks: what would show them, given how it was
 * recorded, or that nothing does. */
#ifndef FLAME_RUNTIME_ADVICE_H
#define FLAME_RUNTIME_ADVICE_H

#include "base/id_map.h"
#include "profile/profile.h"

/* How the recording was made. */
struct runtime_setup {
    bool jit, python; /* the flags */
    bool attached;    /* to processes that ran already, whose environment was not ours to set */
};

/* Whether a live process's arguments and environment show that, if it is a JVM, it keeps no frame
 * pointers. Its stacks then skip compiled callers, and nothing in them gives that away. */
bool process_lacks_java_frame_pointers(uint32_t pid);

/* Adds a note for each such runtime with a fair part of a named profile, and gives its modules
 * MODULE_HAS_NOTE. `without_frame_pointers` holds the pids for which the above was true. */
void profile_add_runtime_notes(struct profile *profile, const struct runtime_setup *setup,
                               const struct id_map *without_frame_pointers);
/* The notes of every setup, for a profile that no longer says how it was recorded. */
void profile_add_possible_runtime_notes(struct profile *profile,
                                        const struct id_map *without_frame_pointers);

#endif
