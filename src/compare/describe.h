/* A comparison in words and tables. Each function appends to `out`; names are escaped for it. */
#ifndef FLAME_COMPARE_DESCRIBE_H
#define FLAME_COMPARE_DESCRIBE_H

#include "compare/compare.h"

/* One line without its end: "Slower: `parse_header` +31% (22 to 40%), 0.9 s to 1.2 s". */
void comparison_headline(const struct comparison *comparison, bool as_markdown, struct buffer *out);

/* For a terminal or a log: the headline, a table and the notes. */
void comparison_write_table(const struct comparison *comparison, struct buffer *out);
/* What goes under the headline: a table of at most `most_rows` functions, and the notes. */
void comparison_write_markdown(const struct comparison *comparison, size_t most_rows,
                               struct buffer *out);
void comparison_write_json(const struct comparison *comparison, struct buffer *out);

#endif
