/* Shortens the names of templates, for pictures and tables. */
#ifndef FLAME_BASE_SHORT_NAME_H
#define FLAME_BASE_SHORT_NAME_H

#include "base/buffer.h"
#include "base/string_table.h"

enum { DEEPEST_SHORT_NAME = 2 };

/* Appends the name without the template arguments that are nested deeper than `kept_depth`: with 0,
 * "map<int, char>::find" becomes "map<…>::find". Rust's "<T as Trait>::f" has no name before its
 * bracket and is kept. Returns false for what is unbalanced, such as "operator<". */
bool name_drop_template_arguments(const char *name, size_t kept_depth, struct buffer *out);

/* Replaces each name that is too long for a table's row with a shorter one, which `texts` owns.
 * Names that would look alike keep more of their arguments, as far as there is room. */
void names_shorten(string_list *names, struct string_table *texts);

#endif
