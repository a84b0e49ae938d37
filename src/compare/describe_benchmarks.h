/* The benchmarks' part of what describe.h writes. Each function appends to `out`. */
#ifndef FLAME_COMPARE_DESCRIBE_BENCHMARKS_H
#define FLAME_COMPARE_DESCRIBE_BENCHMARKS_H

#include "compare/describe.h"

/* One of the function's amounts. Per iteration it may be less than a nanosecond: "0.31 ns". */
struct short_text function_format_amount(const struct comparison *comparison,
                                         const struct function_change *function, double amount);

/* One sentence: "`BM_Sort` 53 µs → 91 µs (+72%); of 12 benchmarks, 2 are slower." */
void describe_benchmarks(const struct comparison *comparison, bool as_markdown, struct buffer *out);

/* " The profile does not say why: it has too few samples.", or nothing. It is of the first
 * benchmark. */
void describe_unexplained(const struct comparison *comparison, bool as_markdown,
                          struct buffer *out);

/* "53 µs", "8,100 requests/s", or "-" where the side lacks the benchmark. */
void describe_benchmark_value(struct buffer *out, const struct benchmark_change *benchmark,
                              enum side side, bool as_markdown);

#endif
