/* Adds batches to a profile. It runs on the thread that owns the profile and its namer. */
#ifndef FLAME_COLLECT_COLLECTOR_H
#define FLAME_COLLECT_COLLECTOR_H

#include "naming/namer.h"
#include "stream/writer.h"
#include "track/batch.h"

struct collector {
    struct profile *profile;
    struct namer *namer;
    uint64_t start_time;          /* the events' time at which the timeline begins */
    struct stream_writer *writer; /* keeps the profile within its memory; may be null */
};

/* Leaves the batch empty. */
void collector_add(const struct collector *collector, struct batch *batch);

#endif
