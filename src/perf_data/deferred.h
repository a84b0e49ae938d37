/* With `--call-graph fp,defer` a sample has a cookie in place of its user frames. The kernel writes
 * those once, with the same cookie, when the thread returns to user space. This holds such samples
 * back until then, and passes all events on in order within each thread. */
#ifndef FLAME_PERF_DATA_DEFERRED_H
#define FLAME_PERF_DATA_DEFERRED_H

#include "base/id_map.h"
#include "perf_data/chains.h"

/* Zeroed but for its sink, it holds nothing. */
struct deferred_chains {
    struct event_sink sink;
    struct id_map threads; /* by tid; only those with samples held */
    size_t held_bytes;
    const struct sample *user_frames; /* while samples are being released; may be null */
    chain_storage joined;
};

void deferred_chains_deinit(struct deferred_chains *chains);

/* An event_sink's function. Events come in time order, and the user frames come in the form that
 * PERF_DEFERRED_CHAIN describes. */
void deferred_chains_deliver(void *context, const struct event *event);
/* Passes on the samples whose user frames never came. */
void deferred_chains_flush(struct deferred_chains *chains);

#endif
