#include "record/writer_thread.h"

#include <pthread.h>

#include "base/clock.h"

#define FLUSH_INTERVAL SECOND

enum { LARGEST_BATCH = 8 << 20 };

struct writer_thread {
    struct collector collector;
    struct stream_writer *writer;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct batch inbox; /* the thread's while `inbox_is_full`, and empty otherwise */
    bool inbox_is_full, stopping;
};

static void flush(struct writer_thread *self)
{
    struct profile *profile = self->collector.profile;
    profile_set_fact(profile, FACT_WALL_TIME, clock_now() - self->collector.start_time);
    /* A later flush may succeed, and the last one reports what still fails. */
    error_destroy(stream_writer_flush(self->writer, profile));
}

/* Waits for a batch until `deadline`, and collects it. False when it is time to stop. */
static bool collect(struct writer_thread *self, uint64_t deadline)
{
    const struct timespec until = clock_timespec(deadline);
    pthread_mutex_lock(&self->lock);
    while (!self->inbox_is_full && !self->stopping &&
           !pthread_cond_clockwait(&self->changed, &self->lock, CLOCK_MONOTONIC, &until))
        ;
    if (self->inbox_is_full) {
        pthread_mutex_unlock(&self->lock);
        collector_add(&self->collector, &self->inbox);
        pthread_mutex_lock(&self->lock);
        self->inbox_is_full = false;
        pthread_cond_broadcast(&self->changed);
    }
    bool stopping = self->stopping;
    pthread_mutex_unlock(&self->lock);
    return !stopping;
}

static void *run(void *argument)
{
    struct writer_thread *self = argument;
    uint64_t next_flush = clock_now() + FLUSH_INTERVAL;
    bool all_named = true;
    while (collect(self, all_named ? next_flush : 0)) {
        all_named = namer_name_pending(self->collector.namer, clock_now() + NAMING_SLICE);
        uint64_t now = clock_now();
        if (now >= next_flush) {
            flush(self);
            next_flush = now + FLUSH_INTERVAL;
        }
    }
    return NULL;
}

struct error *writer_thread_start(const struct collector *collector, struct stream_writer *writer,
                                  struct writer_thread **started)
{
    AUTO_FREE struct writer_thread *self = xmalloc(sizeof *self);
    *self = (struct writer_thread){*collector, writer, .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .changed = PTHREAD_COND_INITIALIZER};
    int code = pthread_create(&self->thread, NULL, run, self);
    if (code)
        return error_remedy(error_system(code, "cannot start the thread that writes the profile"),
                            "raise the limit on processes or memory");
    *started = TAKE(self);
    return NULL;
}

void writer_thread_offer(struct writer_thread *self, struct batch *batch)
{
    pthread_mutex_lock(&self->lock);
    while (self->inbox_is_full && batch_size(batch) >= LARGEST_BATCH)
        pthread_cond_wait(&self->changed, &self->lock);
    if (!self->inbox_is_full) {
        struct batch empty = self->inbox;
        self->inbox = *batch;
        *batch = empty;
        self->inbox_is_full = true;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
}

void writer_thread_stop(struct writer_thread *self)
{
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
    pthread_cond_destroy(&self->changed);
    batch_deinit(&self->inbox);
    free(self);
}
