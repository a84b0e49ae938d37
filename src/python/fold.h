/* Python's frames in a profile, as opposed to the C functions of the interpreter that runs them. */
#ifndef FLAME_PYTHON_FOLD_H
#define FLAME_PYTHON_FOLD_H

#include "profile/profile.h"

/* Whether it was recorded with --python, and Python ran. */
bool python_has_frames(const struct profile *profile);

/* In such a profile, the interpreter and installed extensions are not the user's own code. */
void python_mark_libraries(struct profile *profile);

/* Takes the interpreter's functions out of every stack that has a Python frame, so that their
 * weight is their caller's. The garbage collector and the wait for the GIL keep one frame each.
 * Row ids change; all other ids stay. */
void python_fold_interpreter(struct profile *profile);

#endif
