/* Advice for Node.js, the JVM and Python, when one of them ran without a flag that profilers need.
 */
#ifndef FLAME_RECORD_RUNTIME_NOTES_H
#define FLAME_RECORD_RUNTIME_NOTES_H

#include "profile/profile.h"

/* Adds a note that names the flag, for each such runtime with a fair part of a named profile. */
void profile_add_runtime_notes(struct profile *profile);

#endif
