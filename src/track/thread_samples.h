/* One thread's samples on their way into the batch. The stack builder may hold a cut stack back
 * until later samples complete it, so what is to be counted under each stack waits here, in order.
 */
#ifndef FLAME_TRACK_THREAD_SAMPLES_H
#define FLAME_TRACK_THREAD_SAMPLES_H

#include "track/batch.h"
#include "track/tasks.h"
#include "track/thinning.h"

/* What all threads share. */
struct sample_pipeline {
    struct stack_builder *builder; /* created with thread_samples_take_stack() as its callback */
    struct thinning thinning;
    struct batch *batch;
    image_list our_images;
};

stack_callback thread_samples_take_stack;

/* Borrows both arguments. */
struct thread_samples *thread_samples_create(struct sample_pipeline *pipeline,
                                             const struct task *task);
/* Flushes first. */
void thread_samples_destroy(struct thread_samples *thread);

/* `event` is an EVENT_SAMPLE or EVENT_WAIT. */
void thread_samples_add(struct thread_samples *thread, const struct event *event);

/* If the thread waits, and has since before `begun_before`, counts the wait up to `time`. A long
 * wait is so queued in several parts, which count as one sample. */
void thread_samples_count_wait(struct thread_samples *thread, uint64_t begun_before, uint64_t time);
void thread_samples_end_wait(struct thread_samples *thread, uint64_t time);

/* Queues all that is held. What follows goes under the name and program that the task has then. */
void thread_samples_flush(struct thread_samples *thread);

#endif
