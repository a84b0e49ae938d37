/* Python's frames in a profile, as opposed to the C functions of the interpreter that runs them. */
#ifndef FLAME_PYTHON_FOLD_H
#define FLAME_PYTHON_FOLD_H

#include "profile/profile.h"

/* Whether it was recorded with --python, and Python ran. */
bool python_has_frames(const struct profile *profile);

/* Whether this binary is the interpreter and nothing else. */
bool python_is_interpreter_path(const char *path);

/* Takes the interpreter's functions out of every stack that has a Python frame, so that their
 * weight is their caller's. The garbage collector and the wait for the GIL keep one frame each.
 * Row ids change; all other ids stay. */
void python_fold_interpreter(struct profile *profile);

#endif
