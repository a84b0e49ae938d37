#include "perf_data/order.h"

#include "sample/event_codec.h"

enum { WINDOW_SIZE = 128 << 20 };

void event_order_deinit(struct event_order *order)
{
    free(order->queue.items);
    buffer_deinit(&order->bytes);
    buffer_deinit(&order->spare);
}

static int by_time_then_arrival(const void *left, const void *right)
{
    const struct queued_event *a = left;
    const struct queued_event *b = right;
    return COMPARE(a->time, b->time) ?: COMPARE(a->offset, b->offset);
}

/* Delivers the oldest events: all up to `time`, and at least `least` of them. */
static void release(struct event_order *order, uint64_t time, size_t least)
{
    array_sort(&order->queue, by_time_then_arrival);
    size_t kept = 0;
    for (size_t i = 0; i < order->queue.count; i++) {
        struct queued_event event = order->queue.items[i];
        struct cursor bytes = cursor_over(order->bytes.data + event.offset, event.size);
        if (event.time <= time || i < least) {
            events_decode(&bytes, &order->sink);
        } else {
            order->queue.items[kept++] =
                (struct queued_event){event.time, order->spare.size, event.size};
            buffer_append(&order->spare, bytes.data, bytes.size);
        }
    }
    order->queue.count = kept;
    struct buffer emptied = order->bytes;
    order->bytes = order->spare;
    order->spare = emptied;
    order->spare.size = 0;
}

void event_order_add(struct event_order *order, const struct event *event)
{
    size_t offset = order->bytes.size;
    event_encode(event, &order->bytes);
    array_push(&order->queue, {event->time, offset, order->bytes.size - offset});
    order->latest = MAX(order->latest, event->time);
    if (order->bytes.size > WINDOW_SIZE)
        release(order, 0, order->queue.count / 2 + 1);
}

void event_order_end_round(struct event_order *order)
{
    release(order, order->latest_of_last_round, 0);
    order->latest_of_last_round = order->latest;
}

void event_order_flush(struct event_order *order)
{
    release(order, UINT64_MAX, 0);
}
