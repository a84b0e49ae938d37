/* A source of samples beside the sampler, such as a queue that the command writes to. It reports
 * only samples: the sampler tells of threads and mappings, and decides when the recording ends. */
#ifndef FLAME_SAMPLE_SOURCE_H
#define FLAME_SAMPLE_SOURCE_H

#include "sample/event.h"
#include "sample/metrics.h"

struct sample_source {
    struct declared_metrics metrics;
    uint64_t drain_interval; /* the longest that it can go without being drained; it may change */

    /* Delivers its events up to `time`, oldest first. This is called before every event of the
     * sampler, so it must be quick when nothing is due, and it never waits. */
    void (*drain)(struct sample_source *source, uint64_t time, const struct event_sink *sink);
};

#endif
