/* One series as an <svg> element, which trend.css styles. */
#ifndef FLAME_HISTORY_CHART_H
#define FLAME_HISTORY_CHART_H

#include "base/buffer.h"
#include "history/trend.h"

enum { CHART_WIDTH = 560, CHART_HEIGHT = 190, MACHINE_COLOURS = 6 };

struct chart {
    const struct trend *trend;
    const struct series_trend *series;
    uint32_t first_commit; /* earlier ones are left out */
    size_t x, y;           /* in a picture of several */
};

/* Draws nothing, and says so, if the series has no value in the range. Where commits are too many
 * for a dot each, a dot is the median run of its neighbours on one model. */
bool chart_write(const struct chart *chart, struct buffer *out);

/* The commit's label, escaped and cut short, as a link if the commit has an address. */
void chart_write_commit(const struct history *history, size_t index, struct buffer *out);

#endif
