/* Turns linkers' names for C++, Rust and D functions into their authors' names. */
#ifndef FLAME_BASE_DEMANGLE_H
#define FLAME_BASE_DEMANGLE_H

#include "base/buffer.h"

/* Longer names are cut here and end in "...". */
enum { MAX_NAME_LENGTH = 4096 };

/* Replaces `name` with the symbol's name, without version, clone suffixes, return type, arguments
 * or hash. Returns whether the symbol was mangled in a way that we know. */
bool demangle(const char *symbol, struct buffer *name);
/* Appends what tells a C++ function from its overloads, such as "(int) const"; or nothing. */
void demangle_arguments(const char *symbol, struct buffer *out);

#endif
