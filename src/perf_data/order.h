/* Puts the events of a `perf.data` file in time order. perf writes each CPU's ring in turn and
 * marks the end of a round; an event cannot be older than anything from two rounds before. A zeroed
 * queue is empty. */
#ifndef FLAME_PERF_DATA_ORDER_H
#define FLAME_PERF_DATA_ORDER_H

#include "base/buffer.h"
#include "sample/event.h"

struct queued_event {
    uint64_t time;
    size_t offset, size;
};

struct event_order {
    struct event_sink sink;
    ARRAY(struct queued_event) queue;
    struct buffer bytes, spare;
    uint64_t latest, latest_of_last_round;
};

void event_order_deinit(struct event_order *order);

/* Copies the event. A file without rounds is sorted within a window of 128 MiB. */
void event_order_add(struct event_order *order, const struct event *event);
void event_order_end_round(struct event_order *order);
void event_order_flush(struct event_order *order);

#endif
