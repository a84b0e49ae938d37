/* The names that Python's frames have in a profile. Profiles store them, so they never change. */
#ifndef FLAME_PYTHON_NAMES_H
#define FLAME_PYTHON_NAMES_H

#define PYTHON_PREFIX "py::"
/* These stand in for the interpreter's own functions where it has no symbols. */
#define GARBAGE_COLLECTOR_FRAME "[garbage collector]"
#define GIL_FRAME "[waiting for the GIL]"

#endif
