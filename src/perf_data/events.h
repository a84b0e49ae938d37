/* Turns the kernel's records in a `perf.data` file into a profile: it tells the events apart, puts
 * them in order and replays them. */
#ifndef FLAME_PERF_DATA_EVENTS_H
#define FLAME_PERF_DATA_EVENTS_H

#include "format/read_options.h"
#include "perf_data/deferred.h"
#include "perf_data/header.h"
#include "perf_data/notes.h"
#include "perf_data/order.h"

struct counter_reading {
    uint64_t id, tid;
    /* The key ends here. */
    uint64_t value;
};

struct perf_file_events {
    struct perf_header *header;
    const struct read_options *options;
    struct profile *profile;

    /* An event passes through these three in turn. */
    struct event_order order;
    struct deferred_chains deferred;
    struct replay *replay; /* from the first event that is released */

    TABLE(struct counter_reading) counters;
    struct id_map events_by_metric; /* one of those that count under it */
    chain_storage chain;
    struct perf_evidence evidence;
    struct buffer vdso_build_id;    /* the running kernel's, once it is needed */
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
