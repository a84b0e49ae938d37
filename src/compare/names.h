/* Names as they are matched from one build to the next. */
#ifndef FLAME_COMPARE_NAMES_H
#define FLAME_COMPARE_NAMES_H

#include "profile/call_tree.h"

enum name_matching {
    MATCH_EXACTLY,
    MATCH_WITHOUT_ADDRESSES, /* "0x7f12" becomes "0x..." */
    MATCH_ACROSS_BUILDS,     /* that, and no clone suffixes or Rust hashes */
};

/* Interns every name of the tree in `names`, and returns their ids there. The caller frees them. */
string_id *match_names(const struct call_tree *tree, enum name_matching matching,
                       struct string_table *names);

/* One name as MATCH_ACROSS_BUILDS has it, in `out`, which is emptied first. */
const char *name_across_builds(const char *name, struct buffer *out);

/* A library's function as its caller wrote it: "strlen" for `__strlen_avx2` and `strlen@plt`. The
 * caller owns the result. */
char *library_call_name(const char *name);

#endif
