/* A trend in words, as a table and as JSON. Each function appends to `out`. */
#ifndef FLAME_HISTORY_DESCRIBE_H
#define FLAME_HISTORY_DESCRIBE_H

#include "base/buffer.h"
#include "base/units.h"
#include "history/trend.h"

/* "CPU time" for the measure `cpu`; else the series' name. */
const char *series_title(const struct history_series *series);
/* "1.14 s", "9.2 MiB" or "4,800 ops/s", from the logarithm. */
struct short_text series_format_value(const struct history_series *series, double value);

/* "+5.2%", or "from 0" */
struct short_text step_format_change(const struct trend_step *step);

/* These are plain text that holds names from the profiles, and have no full stop. */

/* "+5.2% (4.1 to 6.3%)" */
void describe_shift(struct log_change shift, struct buffer *out);
/* "CPU time +5.2% (4.1 to 6.3%); quote went from 20% to 24% of the profile" */
void describe_step(const struct trend_step *step, struct buffer *out);
/* "1a2b3c4", or "1a2b3c4, or another from 0f1e2d3 to 9a8b7c6" */
void describe_place(const struct trend *trend, const struct trend_step *step, struct buffer *out);
/* "CPU time +21% (19 to 23%) over 99 commits", and the cause. */
void describe_drift(const struct series_trend *series, struct buffer *out);
/* "100 commits on 2 runner models: steps at 1 commit, no drift" */
void describe_trend(const struct trend *trend, struct buffer *out);

/* Whether it only repeats another step of its commit: wall time beside CPU time, or the function
 * that is named as the cause. */
bool step_is_repetition(const struct trend *trend, const struct trend_step *step);

void trend_write_table(const struct trend *trend, struct buffer *out);
void trend_write_json(const struct trend *trend, struct buffer *out);

#endif
