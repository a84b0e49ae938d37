/* The events that `-e` can name, in perf's spelling. */
#ifndef FLAME_PERF_CATALOGUE_H
#define FLAME_PERF_CATALOGUE_H

#include <stdint.h>

#include "base/error.h"

struct perf_event_choice {
    const char *name; /* static */
    uint32_t type;
    uint64_t config;
    bool is_clock;               /* it counts nanoseconds of CPU time */
    bool user_only, kernel_only; /* ":u", ":k" */
};

/* Null picks cpu-clock. */
struct error *perf_catalogue_find(const char *text, struct perf_event_choice *choice);

bool perf_catalogue_is_clock(uint32_t type, uint64_t config);

/* Null for an event that is not in the catalogue. */
const char *perf_catalogue_name(uint32_t type, uint64_t config);

#endif
