/* Brings a demangled function name into the form that profiles hold, so that one function has one
 * name whichever tool or build it came through. */
#ifndef FLAME_BASE_FUNCTION_NAME_H
#define FLAME_BASE_FUNCTION_NAME_H

/* Removes the final argument list and whatever follows it, clone suffixes (`.constprop.0`) and a
 * Rust hash, and finishes Rust names that a C++ demangler left half done (`$LT$`). Works in place,
 * never empties a name, and returns `name`. */
char *function_name_tidy(char *name);

/* Only the final argument list and whatever follows it. */
char *function_name_drop_arguments(char *name);
/* Only the clone suffixes. This also suits names that are still mangled. */
char *function_name_drop_clone_suffixes(char *name);

#endif
