/* The open perf events of one recording: for each channel and CPU one ring, and one event for each
 * task that we attach to. New threads and children inherit their parent's events. */
#ifndef FLAME_PERF_EVENTS_H
#define FLAME_PERF_EVENTS_H

#include "perf/catalogue.h"
#include "perf/ring.h"
#include "sample/sampler.h"
#include "sample/sudo.h"

/* What one ring of each CPU carries: task records, the samples of one event, or waits. */
struct perf_channel {
    enum perf_purpose purpose;
    struct perf_event_choice event; /* for PERF_FOR_SAMPLES */
    uint32_t metric;                /* as the sampler declared it */
};

struct perf_plan {
    const struct sampler_options *options;
    /* They are opened in this order. */
    struct {
        struct perf_channel items[1 + PERF_MOST_EVENTS + 2];
        size_t count;
    } channels;
    struct perf_event_choice event; /* after a failure, the one to blame */
    pid_t command;
    uint32_t frequency;
    bool with_kernel;
    bool full_rings_only, helper_maps_rings;
    const struct sudo_channel *helper; /* null to open the events ourselves */
};

struct perf_descriptor {
    int fd;
    uint32_t ring;
};

struct perf_events {
    struct perf_ring *rings; /* those of an offline CPU have no page */
    size_t ring_count;
    ARRAY(struct perf_descriptor) descriptors;
    /* Threads appeared while we attached, so some may have an inherited event and one of their own.
     */
    bool may_overlap;
    pid_list threads;     /* the running ones that we attached to */
    pid_t refused_thread; /* one of the targets' descendants that we may not sample, or 0 */
    size_t last_channel;  /* the one that was tried last; this outlasts a failure */
};

/* Shrinks the rings, and the stack copy with them, until they fit in locked memory, and says so.
 * Returns 0, or an errno and leaves `events` empty. Events of a command start when it execs; others
 * are running on return. */
int perf_events_open(struct perf_events *events, const struct perf_plan *plan);
void perf_events_close(struct perf_events *events);

const struct perf_channel *perf_events_channel(const struct perf_events *events,
                                               const struct perf_plan *plan, size_t ring);

void perf_events_disable(const struct perf_events *events);

#endif
