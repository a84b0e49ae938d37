/* The events that `-e` can name, in perf's spelling. */
#ifndef FLAME_PERF_CATALOGUE_H
#define FLAME_PERF_CATALOGUE_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct perf_event_choice {
    char name[32]; /* with ":u" or ":k" only if that tells it from another in its list */
    uint32_t type;
    uint64_t config;
    bool is_clock;               /* it counts nanoseconds of CPU time */
    bool user_only, kernel_only; /* ":u", ":k" */
};

enum { PERF_MOST_EVENTS = 8 };

struct perf_event_list {
    struct perf_event_choice items[PERF_MOST_EVENTS];
    size_t count;
};

/* `text` has commas between its events. An empty one picks cpu-clock, and repeats are dropped. */
struct error *perf_catalogue_parse(const char *text, struct perf_event_list *events);

/* The event that tells the CPU time: the first clock or, if there is none, the first event. */
const struct perf_event_choice *perf_event_list_timer(const struct perf_event_list *events);

/* Whether a sampler that has only a clock can stand in. */
static inline bool perf_event_list_is_one_clock(const struct perf_event_list *events)
{
    return events->count == 1 && events->items[0].is_clock;
}

bool perf_catalogue_is_clock(uint32_t type, uint64_t config);

/* Null for an event that is not in the catalogue. */
const char *perf_catalogue_name(uint32_t type, uint64_t config);

#endif
