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

#endif
