/* Decodes the kernel's perf records into events, for live rings and `perf.data` files alike. */
#ifndef FLAME_PERF_RECORD_H
#define FLAME_PERF_RECORD_H

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "sample/event.h"

enum { FORMAT_LOST = 1 << 4 }; /* PERF_FORMAT_LOST, which older headers lack */

enum perf_decoding {
    PERF_DECODED,
    /* The user frames of earlier samples, in the form of a sample whose `count` is 0 and whose
     * `period` is their cookie. Only an event that asks for deferred chains has these. */
    PERF_DEFERRED_CHAIN,
    PERF_IGNORED,
    PERF_MALFORMED,
};

/* struct perf_branch_entry */
struct perf_branch {
    uint64_t from, to, flags;
};

struct perf_record {
    struct event event;     /* points into the record's bytes; `sample.metric` is left 0 */
    uint64_t id;            /* of the perf event, where the layout has one */
    struct cursor counters; /* a sample's PERF_SAMPLE_READ part */
    struct cursor raw;      /* its PERF_SAMPLE_RAW part, which is not aligned */
    const struct perf_branch *branches; /* newest first */
    size_t branch_count;
};

/* `header` starts `header->size` readable bytes, aligned to eight. */
enum perf_decoding perf_record_decode(const struct perf_event_attr *attributes,
                                      const struct perf_event_header *header,
                                      struct perf_record *record);

struct perf_counter {
    uint64_t value, id;
};

/* One of a sample's counters, where the read format has ids. False past the last. */
bool perf_record_counter(const struct perf_event_attr *attributes, const struct perf_record *record,
                         size_t index, struct perf_counter *counter);

#endif
