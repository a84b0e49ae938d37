#include "record/scribe.h"

#include <pthread.h>

#include "base/clock.h"

#define FLUSH_INTERVAL SECOND

enum { LARGEST_BATCH = 8 << 20 };

struct scribe {
    struct collector collector;
    struct stream_writer *writer;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct batch inbox; /* the thread's while `inbox_is_full`, and empty otherwise */
    bool inbox_is_full, stopping;
};

static void flush(struct scribe *scribe)
{
    struct profile *profile = scribe->collector.profile;
    profile_set_fact(profile, FACT_WALL_TIME, clock_now() - scribe->collector.start_time);
    /* A later flush may succeed, and the last one reports what still fails. */
    error_destroy(stream_writer_flush(scribe->writer, profile));
}

/* Waits for a batch until `deadline`, and collects it. False when it is time to stop. */
static bool collect(struct scribe *scribe, uint64_t deadline)
{
    const struct timespec until = clock_timespec(deadline);
    pthread_mutex_lock(&scribe->lock);
    while (!scribe->inbox_is_full && !scribe->stopping &&
           !pthread_cond_timedwait(&scribe->changed, &scribe->lock, &until))
        ;
    if (scribe->inbox_is_full) {
        pthread_mutex_unlock(&scribe->lock);
        collector_add(&scribe->collector, &scribe->inbox);
        pthread_mutex_lock(&scribe->lock);
        scribe->inbox_is_full = false;
        pthread_cond_broadcast(&scribe->changed);
    }
    bool stopping = scribe->stopping;
    pthread_mutex_unlock(&scribe->lock);
    return !stopping;
}

static void *run(void *argument)
{
    struct scribe *scribe = argument;
    uint64_t next_flush = clock_now() + FLUSH_INTERVAL;
    bool all_named = true;
    while (collect(scribe, all_named ? next_flush : 0)) {
        all_named = namer_name_pending(scribe->collector.namer, clock_now() + NAMING_SLICE);
        uint64_t now = clock_now();
        if (now >= next_flush) {
            flush(scribe);
            next_flush = now + FLUSH_INTERVAL;
        }
    }
    return NULL;
}

struct error *scribe_start(const struct collector *collector, struct stream_writer *writer,
                           struct scribe **scribe)
{
    AUTO_FREE struct scribe *self = xmalloc(sizeof *self);
    *self = (struct scribe){*collector, writer, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&self->changed, &attributes);
    int code = pthread_create(&self->thread, NULL, run, self);
    if (code)
        return error_remedy(error_system(code, "cannot start the thread that writes the profile"),
                            "raise the limit on processes or memory");
    *scribe = TAKE(self);
    return NULL;
}

void scribe_offer(struct scribe *scribe, struct batch *batch)
{
    pthread_mutex_lock(&scribe->lock);
    while (scribe->inbox_is_full && batch_size(batch) >= LARGEST_BATCH)
        pthread_cond_wait(&scribe->changed, &scribe->lock);
    if (!scribe->inbox_is_full) {
        struct batch empty = scribe->inbox;
        scribe->inbox = *batch;
        *batch = empty;
        scribe->inbox_is_full = true;
        pthread_cond_broadcast(&scribe->changed);
    }
    pthread_mutex_unlock(&scribe->lock);
}

void scribe_stop(struct scribe *scribe)
{
    if (!scribe)
        return;
    pthread_mutex_lock(&scribe->lock);
    scribe->stopping = true;
    pthread_cond_broadcast(&scribe->changed);
    pthread_mutex_unlock(&scribe->lock);
    pthread_join(scribe->thread, NULL);
    pthread_cond_destroy(&scribe->changed);
    batch_deinit(&scribe->inbox);
    free(scribe);
}
