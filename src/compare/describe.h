/* A comparison in words and tables. Each function appends to `out`; names are escaped for it. */
#ifndef FLAME_COMPARE_DESCRIBE_H
#define FLAME_COMPARE_DESCRIBE_H

#include "base/markdown.h"
#include "base/units.h"
#include "compare/compare.h"

/* One line without its end: the whole, then the cause. "Slower: CPU time 1.14 s → 2.06 s (+81%).
 * `quote` spends 0.9 s more in `strlen`, at changes.c:30." */
void comparison_headline(const struct comparison *comparison, bool as_markdown, struct buffer *out);

/* The headline's parts, for those who link the place. The first is whole sentences, with the reason
 * if the verdict is inconclusive. The second has no place and no full stop: "`quote` spends 0.9 s
 * more in `strlen`". */
void comparison_describe_whole(const struct comparison *comparison, bool as_markdown,
                               struct buffer *out);
void comparison_describe_cause(const struct comparison *comparison,
                               const struct function_change *blamed, bool as_markdown,
                               struct buffer *out);

/* In place of the causes, where no function is blamed: a sentence that says so, if the sampled
 * metric changed and a function might have been. */
void comparison_describe_no_cause(const struct comparison *comparison, struct buffer *out);

/* What follows the causes: sentences on memory, unless the whole has led with them. */
void comparison_describe_memory(const struct comparison *comparison, bool as_markdown,
                                struct buffer *out);

/* "1.14 s", "9.2 MiB" or "4,800". `measure` is MEASURE_COUNT for the sampled metric. */
struct short_text comparison_format_amount(const struct comparison *comparison,
                                           enum measure measure, double amount);
/* "+81%", "+2.1%" */
struct short_text format_change(double change);

/* "peak_memory", "peak memory" and "bytes". The last two also take MEASURE_COUNT. */
const char *measure_key(enum measure measure);
const char *measure_title(enum measure measure);
const char *comparison_unit(const struct comparison *comparison, enum measure measure);
/* "more", "less", "same" or "inconclusive". */
const char *measure_verdict_name(enum verdict verdict);

/* A name from a profile, and a sentence that may hold some. Both are cut short if they are long. */
void describe_name(struct buffer *out, const char *name, bool as_markdown,
                   enum markdown_place place);
void describe_text(struct buffer *out, const char *text, bool as_markdown);

/* "+31% (22 to 40%)" */
void describe_change(struct buffer *out, const struct estimate *estimate);
/* To the right of a column that is so many characters wide. */
void describe_aligned(struct buffer *out, const char *text, size_t width);

/* For a terminal or a log: the headline, the tables and the notes. */
void comparison_write_table(const struct comparison *comparison, struct buffer *out);
/* What goes under the headline: the measures, at most `most_rows` functions, and the notes. */
void comparison_write_markdown(const struct comparison *comparison, size_t most_rows,
                               struct buffer *out);
/* A new object. */
json_t *comparison_to_json(const struct comparison *comparison);

#endif
