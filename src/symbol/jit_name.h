/* Turns a name in a perf map into a function's name and place. Profiles get published, so this
 * also removes what is the program's data and not its structure: the text of a script (in a `data:`
 * URL, or given as a file name), a URL's password, query and fragment, and a regular expression. */
#ifndef FLAME_SYMBOL_JIT_NAME_H
#define FLAME_SYMBOL_JIT_NAME_H

#include "base/buffer.h"
#include "symbol/source_frame.h"

/* Between the functions of an entry that lists inlined calls, outermost first. */
#define JIT_INLINE_SEPARATOR "\n"

/* Puts the function's name in the empty `name`, and returns its file and line, where the text has
 * them. `text` is changed, and the file may point into it. */
struct source_frame jit_name_read(char *text, struct buffer *name);

#endif
