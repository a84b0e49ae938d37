/* Rewrites a POSIX extended regular expression, with GNU's extensions, in PCRE2's syntax. */
#ifndef FLAME_PROFILE_PATTERN_SYNTAX_H
#define FLAME_PROFILE_PATTERN_SYNTAX_H

#include "base/buffer.h"

/* Where matching stops to see whether its time is up. */
#define PATTERN_CALLOUT "(?C)"

/* Appends to `pcre`. Returns null, or a few words on what is wrong with the expression. */
const char *pattern_translate(const char *posix, bool ignores_case, struct buffer *pcre);

#endif
