/* Turns the kernel's records in a `perf.data` file into a profile: it tells the events apart, puts
 * them in order and replays them. */
#ifndef FLAME_PERF_DATA_EVENTS_H
#define FLAME_PERF_DATA_EVENTS_H

#include "perf_data/header.h"
#include "perf_data/order.h"
#include "format/read_options.h"

struct counter_reading {
    uint64_t id, tid;
    /* The key ends here. */
    uint64_t value;
};

struct perf_file_events {
    struct perf_header *header;
    const struct read_options *options;
    struct profile *profile;

    struct event_order order;
    struct replay *replay; /* from the first event that is released */
    TABLE(struct counter_reading) counters;
    uint64_t kernel_text;           /* its runtime address, or 0 */
    uint64_t first_time, last_time; /* of the samples */
    uint64_t lost_in_rings, lost_by_events;
};

void perf_file_events_init(struct perf_file_events *events, struct perf_header *header,
                           const struct read_options *options, struct profile *profile);
void perf_file_events_deinit(struct perf_file_events *events);

/* The record is aligned. False if it is malformed. */
bool perf_file_events_add(struct perf_file_events *events, const struct perf_event_header *record);

/* Completes the profile. */
void perf_file_events_finish(struct perf_file_events *events);

#endif
