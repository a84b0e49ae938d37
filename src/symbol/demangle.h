/* Turns linkers' names for C++, Rust and D functions into their authors' names. */
#ifndef FLAME_SYMBOL_DEMANGLE_H
#define FLAME_SYMBOL_DEMANGLE_H

#include "base/buffer.h"

/* Longer names are cut here and end in "...". */
enum { MAX_NAME_LENGTH = 4096 };

/* Replaces `name` with the symbol's name, without version, clone suffixes, return type, arguments
 * or hash. Returns whether the symbol was mangled in a way that we know. */
bool demangle(const char *symbol, struct buffer *name);

#endif
