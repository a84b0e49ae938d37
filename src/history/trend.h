/* The steps and the drift of every series of a history, and the functions behind them. */
#ifndef FLAME_HISTORY_TREND_H
#define FLAME_HISTORY_TREND_H

#include "history/change_points.h"
#include "history/history.h"

enum { RECENT_COMMITS = 30 };

/* The function whose share of the profile moved with a change. */
struct trend_cause {
    const char *function; /* null if none did */
    double share_before, share_after;
};

struct series_trend {
    const struct history_series *series;
    point_list points; /* as they were measured; at least one */
    struct series_fit fit;
    struct trend_cause drift_cause;
};

struct trend_step {
    const struct series_trend *of;
    struct change_point point;
    struct trend_cause cause;
};

/* Borrows the history, which must outlive it unchanged. */
struct trend {
    const struct history *history;
    ARRAY(struct series_trend) series; /* measures, then benchmarks, then functions */
    ARRAY(struct trend_step) steps;    /* by commit, then as the series are */
    ARRAY(string_id) machines;         /* by a point's `machine` */
};

#define AUTO_TREND AUTO(trend_deinit) struct trend

struct trend trend_of(const struct history *history);
void trend_deinit(struct trend *trend);

/* Whether it is beyond chance, and large enough to mention. */
bool trend_drifts(const struct series_trend *series);
/* The largest drift, of those that are beyond chance if there are any. Null if none is known. */
const struct series_trend *trend_largest_drift(const struct trend *trend);

static inline bool trend_is_worse(const struct series_trend *series, struct log_change shift)
{
    return (shift.size > 0) != series->series->bigger_is_better;
}

#endif
