/* Carries events from the tracer's thread to the sampler's, so that no thread of the command stays
 * stopped while a stack is unwound or a file is opened. */
#ifndef FLAME_PTRACE_QUEUE_H
#define FLAME_PTRACE_QUEUE_H

#include <pthread.h>

#include "base/arena.h"
#include "base/array.h"
#include "sample/event.h"

struct pushed_event {
    struct event event;
    uint64_t pushed_at; /* a wait is dated back to before that */
};

struct queued_events {
    ARRAY(struct pushed_event) events;
    struct arena contents; /* what they point to */
    size_t bytes;
    bool is_urgent;
};

struct event_queue {
    pthread_mutex_t lock;
    struct queued_events queued;
    int wakeup_fd; /* an eventfd, readable when the queue should be drained at once */

    /* The reader's own: what it has taken out, and how much of that it has delivered. */
    struct queued_events taken;
    size_t delivered;
};

/* Even after a failure, the queue is fit for event_queue_deinit(). */
struct error *event_queue_init(struct event_queue *queue);
void event_queue_deinit(struct event_queue *queue);

/* Copies the event and all that it points to. */
void event_queue_push(struct event_queue *queue, const struct event *event);
/* Wakes the reader if something in the queue cannot wait, or with `always`. */
void event_queue_wake_reader(struct event_queue *queue, bool always);
/* Whether the reader is so far behind that sampling should pause. */
bool event_queue_is_full(struct event_queue *queue);

/* Delivers what was pushed up to `time`. */
void event_queue_drain(struct event_queue *queue, uint64_t time, const struct event_sink *sink);

#endif
