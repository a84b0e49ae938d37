#include "perf_data/deferred.h"

#include "sample/event_codec.h"

#define CONTEXT_USER_DEFERRED ((uint64_t)-640) /* older headers lack it */

enum { MOST_HELD_BYTES = 128 << 20, TAIL_LENGTH = 2 /* the marker and the cookie */ };

struct held_samples {
    uint64_t cookie;
    struct buffer events;
};

static void held_samples_destroy(struct held_samples *held)
{
    if (held)
        buffer_deinit(&held->events);
    free(held);
}

void deferred_chains_deinit(struct deferred_chains *chains)
{
    for (size_t i = 0; i < chains->threads.capacity; i++)
        held_samples_destroy(chains->threads.slots[i].value);
    id_map_deinit(&chains->threads);
    free(chains->joined.items);
}

static void pass_on_joined(void *context, const struct event *event)
{
    struct deferred_chains *self = context;
    self->joined.count = 0;
    for (size_t i = 0; i + TAIL_LENGTH < event->sample.chain_length; i++)
        array_push(&self->joined, event->sample.chain[i]);
    array_push(&self->joined, (uint64_t)PERF_CONTEXT_USER);
    for (size_t i = 0; self->user_frames && i < self->user_frames->chain_length; i++)
        if (self->user_frames->chain[i] < (uint64_t)PERF_CONTEXT_MAX)
            array_push(&self->joined, self->user_frames->chain[i]);
    struct event whole = *event;
    whole.sample.chain = self->joined.items;
    whole.sample.chain_length = self->joined.count;
    self->sink.deliver(self->sink.context, &whole);
}

static void release(struct deferred_chains *self, struct held_samples *held,
                    const struct sample *user_frames)
{
    if (!held)
        return;
    struct cursor events = cursor_over(held->events.data, held->events.size);
    self->user_frames = user_frames;
    events_decode(&events, &(struct event_sink){pass_on_joined, self});
    self->held_bytes -= held->events.size;
    held_samples_destroy(held);
}

void deferred_chains_flush(struct deferred_chains *chains)
{
    for (size_t i = 0; i < chains->threads.capacity; i++)
        release(chains, chains->threads.slots[i].value, NULL);
    id_map_deinit(&chains->threads);
}

static void hold(struct deferred_chains *self, const struct event *event)
{
    uint64_t cookie = event->sample.chain[event->sample.chain_length - 1];
    struct held_samples *held = id_map_get(&self->threads, event->tid);
    if (!held || held->cookie != cookie) {
        held = xcalloc(1, sizeof *held);
        held->cookie = cookie;
        release(self, id_map_put(&self->threads, event->tid, held), NULL);
    }
    self->held_bytes -= held->events.size;
    event_encode(event, &held->events);
    self->held_bytes += held->events.size;
    if (self->held_bytes > MOST_HELD_BYTES)
        deferred_chains_flush(self);
}

void deferred_chains_deliver(void *context, const struct event *event)
{
    struct deferred_chains *self = context;
    const struct sample *sample = event->kind == EVENT_SAMPLE ? &event->sample : NULL;
    if (sample && !sample->count) {
        const struct held_samples *held = id_map_get(&self->threads, event->tid);
        if (held && held->cookie == sample->period)
            release(self, id_map_remove(&self->threads, event->tid), sample);
    } else if (sample && sample->chain_length >= TAIL_LENGTH &&
               sample->chain[sample->chain_length - TAIL_LENGTH] == CONTEXT_USER_DEFERRED) {
        hold(self, event);
    } else {
        /* Neither returns to the code that made the system call. */
        if (event->kind == EVENT_EXEC || event->kind == EVENT_EXIT)
            release(self, id_map_remove(&self->threads, event->tid), NULL);
        self->sink.deliver(self->sink.context, event);
    }
}
