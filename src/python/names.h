/* What Python's frames and files are called. */
#ifndef FLAME_PYTHON_NAMES_H
#define FLAME_PYTHON_NAMES_H

#include <stdbool.h>

/* Profiles store this, so it never changes. */
#define PYTHON_PREFIX "py::"
/* These stand in for the interpreter's own functions where it has no symbols. */
#define GARBAGE_COLLECTOR_FRAME "[garbage collector]"
#define GIL_FRAME "[waiting for the GIL]"

/* Whether this binary is the interpreter and nothing else. */
bool python_is_interpreter_path(const char *path);
/* Whether this source file or binary is of the standard library or an installed package. */
bool python_is_library_path(const char *path);

#endif
