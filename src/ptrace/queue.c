#include "ptrace/queue.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"

enum { URGENT_BYTES = 1 << 20, FULL_BYTES = 16 << 20 };

struct error *event_queue_init(struct event_queue *queue)
{
    *queue = (struct event_queue){.lock = PTHREAD_MUTEX_INITIALIZER,
                                  .wakeup_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (queue->wakeup_fd < 0)
        return error_remedy(error_system(errno, "cannot start the tracer"), "raise 'ulimit -n'");
    return NULL;
}

static void release(struct queued_events *queued)
{
    free(queued->events.items);
    arena_deinit(&queued->contents);
    *queued = (struct queued_events){0};
}

void event_queue_deinit(struct event_queue *queue)
{
    release(&queue->queued);
    release(&queue->taken);
    close_descriptor(&queue->wakeup_fd);
}

static void *keep(struct queued_events *queued, const void *bytes, size_t size)
{
    queued->bytes += size;
    return size ? memcpy(arena_allocate(&queued->contents, size), bytes, size) : NULL;
}

static void keep_interpreted_frames(struct queued_events *queued, struct sample *sample)
{
    size_t count = sample->interpreted_frame_count;
    struct interpreted_frame *frames =
        keep(queued, sample->interpreted_frames, count * sizeof *frames);
    for (size_t i = 0; i < count; i++) {
        frames[i].name = keep(queued, frames[i].name, strlen(frames[i].name) + 1);
        frames[i].file = keep(queued, frames[i].file, strlen(frames[i].file) + 1);
    }
    sample->interpreted_frames = frames;
}

static void keep_contents(struct queued_events *queued, struct event *event)
{
    struct sample *sample = &event->sample;
    switch (event->kind) {
    case EVENT_SAMPLE:
    case EVENT_WAIT:
        sample->chain = keep(queued, sample->chain, sample->chain_length * sizeof(uint64_t));
        sample->registers =
            keep(queued, sample->registers,
                 (size_t)__builtin_popcountll(sample->register_mask) * sizeof(uint64_t));
        sample->stack = keep(queued, sample->stack, sample->stack_size);
        keep_interpreted_frames(queued, sample);
        break;
    case EVENT_MAP:
        event->map.path = keep(queued, event->map.path, strlen(event->map.path) + 1);
        /* A short-lived program's file must be opened before it is deleted. */
        queued->is_urgent = true;
        break;
    case EVENT_EXEC:
    case EVENT_NAME:
    case EVENT_NOTE:
        event->name = keep(queued, event->name, strlen(event->name) + 1);
        break;
    default:
        break;
    }
}

void event_queue_push(struct event_queue *queue, const struct event *event)
{
    struct queued_events *queued = &queue->queued;
    struct event copy = *event;
    pthread_mutex_lock(&queue->lock);
    keep_contents(queued, &copy);
    array_push(&queued->events, {copy, clock_now()});
    queued->bytes += sizeof copy;
    queued->is_urgent |= queued->bytes >= URGENT_BYTES;
    pthread_mutex_unlock(&queue->lock);
}

void event_queue_wake_reader(struct event_queue *queue, bool always)
{
    pthread_mutex_lock(&queue->lock);
    bool wakes = always || queue->queued.is_urgent;
    queue->queued.is_urgent = false;
    pthread_mutex_unlock(&queue->lock);
    if (wakes)
        eventfd_write(queue->wakeup_fd, 1);
}

bool event_queue_is_full(struct event_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    bool is_full = queue->queued.bytes >= FULL_BYTES;
    pthread_mutex_unlock(&queue->lock);
    return is_full;
}

/* Whether all that was taken has been delivered. */
static bool deliver_taken(struct event_queue *queue, uint64_t time, const struct event_sink *sink)
{
    for (; queue->delivered < queue->taken.events.count; queue->delivered++) {
        const struct pushed_event *next = &queue->taken.events.items[queue->delivered];
        if (next->pushed_at > time)
            return false;
        sink->deliver(sink->context, &next->event);
    }
    release(&queue->taken);
    queue->delivered = 0;
    return true;
}

void event_queue_drain(struct event_queue *queue, uint64_t time, const struct event_sink *sink)
{
    if (!deliver_taken(queue, time, sink))
        return;
    pthread_mutex_lock(&queue->lock);
    queue->taken = queue->queued;
    queue->queued = (struct queued_events){0};
    pthread_mutex_unlock(&queue->lock);
    deliver_taken(queue, time, sink);
}
