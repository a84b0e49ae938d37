/* What a source of samples measures. The source declares each metric when it starts, and marks
 * every sample with the number that the declaration returned. Those numbers mean nothing outside
 * the source: record/sources.h turns them into the ids of the profile's metrics. */
#ifndef FLAME_SAMPLE_METRICS_H
#define FLAME_SAMPLE_METRICS_H

#include <assert.h>
#include <stdint.h>

enum { MOST_DECLARED_METRICS = 16 };

enum declared_role {
    DECLARED_EVENT,   /* each EVENT_SAMPLE brings its own total */
    DECLARED_OFF_CPU, /* the time from an EVENT_WAIT to its EVENT_RESUME */
    DECLARED_MEMORY,  /* an event that is shown only when asked for */
};

struct metric_declaration {
    const char *name, *unit; /* they live as long as the source */
    enum declared_role role;
    uint64_t period; /* the total of one sample; 0 where it varies */
};

#define OFF_CPU_METRIC ((struct metric_declaration){"off-cpu", "nanoseconds", DECLARED_OFF_CPU})

struct declared_metrics {
    struct metric_declaration items[MOST_DECLARED_METRICS];
    uint32_t count;
};

static inline uint32_t metrics_declare(struct declared_metrics *metrics,
                                       struct metric_declaration metric)
{
    assert(metrics->count < MOST_DECLARED_METRICS);
    metrics->items[metrics->count] = metric;
    return metrics->count++;
}

#endif
