/* Tells apart C++ overloads. A profile names a function without its arguments, so parse(int) and
 * parse(double) are both `parse`. Where two of one name are hot, each gets its arguments back or,
 * if its linkage name is unknown, its place: "parse (lexer.cc:12)". */
#ifndef FLAME_PROFILE_OVERLOADS_H
#define FLAME_PROFILE_OVERLOADS_H

#include "profile/weighing.h"

/* By function id: its name in `names`, or 0 where its own will do. The caller owns the array, which
 * is null if there are no such names. */
string_id *overloads_name(const struct profile *profile, const struct weighing *weighing,
                          struct string_table *names);

/* Whether a recording keeps this symbol as a function's `linkage_name`. Long ones and the standard
 * library's would swell it. Accepts null. */
bool overloads_need_symbol(const char *symbol);

#endif
