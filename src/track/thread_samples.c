#include "track/thread_samples.h"

#include "base/clock.h"

/* Other events, such as context-switches, are sampled within this of a wait's start. */
#define SAME_SWITCH (100 * MICROSECOND)

/* A series that has kept more is replaced, which bounds a program that keeps generating code. */
enum { MOST_INTERPRETED_BYTES = 4 << 20 };

/* A value to count under the last stack of a series, or a new stack for that series, or both. */
struct pending {
    struct sample_series *series;
    uint64_t time;
    struct sample_value value;
    bool awaits_stack;
    bool has_all_registers;
    struct placed_frames interpreted;
};

struct thread_samples {
    struct sample_pipeline *pipeline;
    const struct task *task;
    struct thread_stacks *stacks;
    ARRAY(struct sample_series *) series;

    /* From `first_pending` on, oldest first. The oldest always awaits its stack. */
    ARRAY(struct pending) pending;
    size_t first_pending;

    struct {
        struct sample_series *series; /* null while the thread runs */
        uint64_t counted_until;
        bool is_counted;  /* as a sample */
        bool owns_series; /* it has the wait's stack, so it outlived a flush */
    } wait;
};

struct thread_samples *thread_samples_create(struct sample_pipeline *pipeline,
                                             const struct task *task)
{
    struct thread_samples *thread = xmalloc(sizeof *thread);
    *thread =
        (struct thread_samples){pipeline, task, thread_stacks_create(pipeline->builder, thread)};
    return thread;
}

static void end_series(struct thread_samples *thread, struct sample_series *series)
{
    array_push(&thread->pipeline->batch->ended_series, series);
}

static void forget_wait(struct thread_samples *thread)
{
    if (thread->wait.series && thread->wait.owns_series) {
        thread_stacks_flush(thread->stacks);
        end_series(thread, thread->wait.series);
    }
    thread->wait.series = NULL;
}

void thread_samples_destroy(struct thread_samples *thread)
{
    forget_wait(thread);
    thread_samples_flush(thread);
    thread_stacks_destroy(thread->stacks);
    free(thread->series.items);
    free(thread->pending.items);
    free(thread);
}

static void queue_ready(struct thread_samples *thread)
{
    struct pending *pending = thread->pending.items;
    size_t next = thread->first_pending;
    for (; next < thread->pending.count && !pending[next].awaits_stack; next++)
        batch_add_sample(thread->pipeline->batch, pending[next].series, pending[next].time,
                         pending[next].value);
    size_t left = thread->pending.count - next;
    thread->first_pending = next;
    if (next >= left) {
        memmove(pending, pending + next, left * sizeof *pending);
        thread->pending.count = left;
        thread->first_pending = 0;
    }
}

static void add_value(struct thread_samples *thread, struct sample_series *series, uint64_t time,
                      struct sample_value value)
{
    array_push(&thread->pending, {series, time, value});
    queue_ready(thread);
}

static enum fact_id truncation_cause(const struct built_stack *stack, bool has_all_registers)
{
    const frame_array *frames = stack->user_frames;
    const struct image *outermost =
        frames->count ? frames->items[frames->count - 1].code.image : NULL;
    if (stack->stop == STOP_END_OF_COPY)
        return FACT_TRUNCATED_BY_COPY;
    if (stack->stop != STOP_NO_CALLER || !outermost)
        return FACT_COUNT;
    if (outermost->kind == IMAGE_UNREADABLE)
        return FACT_TRUNCATED_BY_FILE;
    return outermost->kind == IMAGE_ELF && has_all_registers ? FACT_TRUNCATED_BY_CODE : FACT_COUNT;
}

void thread_samples_take_stack(void *owner, const struct built_stack *stack)
{
    struct thread_samples *thread = owner;
    struct pending *oldest = &thread->pending.items[thread->first_pending];
    series_set_stack(oldest->series, stack, oldest->interpreted, &thread->pipeline->our_images);
    oldest->series->tracked.truncation_cause = truncation_cause(stack, oldest->has_all_registers);
    free(oldest->interpreted.items);
    oldest->awaits_stack = false;
    queue_ready(thread);
}

static struct sample_series *find_series(struct thread_samples *thread, metric_id metric)
{
    array_for_each (series, &thread->series) {
        if ((*series)->metric != metric)
            continue;
        if (interpreted_frame_set_size((*series)->tracked.interpreted) < MOST_INTERPRETED_BYTES)
            return *series;
        thread_samples_flush(thread);
        break;
    }
    struct sample_series *series = series_create(thread->task, metric);
    array_push(&thread->series, series);
    return series;
}

/* Of a thread that slept when we attached, only the stack pointer and the pc are known. */
static bool has_all_registers(const struct sample *sample)
{
    return sample->register_abi == REGISTERS_64 && __builtin_popcountll(sample->register_mask) > 2;
}

void thread_samples_add(struct thread_samples *thread, const struct event *event)
{
    const struct sample *sample = &event->sample;
    /* If it still seems to wait, the record of its waking was lost, and the length with it. */
    if (event->kind == EVENT_WAIT || event->time > thread->wait.counted_until + SAME_SWITCH)
        forget_wait(thread);

    struct sample_series *series = find_series(thread, sample->metric);
    struct sample_value value = {sample->metric, sample->count, sample->period};
    if (thinning_skips(&thread->pipeline->thinning, event, &series->tracked.thinning_run)) {
        thread->pipeline->batch->counters[FACT_THINNED] += sample->count;
        add_value(thread, series, event->time, value);
        return;
    }
    if (event->kind == EVENT_WAIT) {
        thread->wait = (__typeof__(thread->wait)){series, event->time};
        value = (struct sample_value){0}; /* it is known when the wait ends */
    }
    array_push(&thread->pending, {series, event->time, value, true, has_all_registers(sample),
                                  series_keep_frames(series, sample)});
    thread_stacks_add(thread->stacks, thread->task->process->space, event);
    for (size_t i = 0; i < sample->extra_value_count; i++)
        add_value(thread, series, event->time, sample->extra_values[i]);
}

void thread_samples_count_wait(struct thread_samples *thread, uint64_t begun_before, uint64_t time)
{
    struct sample_series *series = thread->wait.series;
    uint64_t start = thread->wait.counted_until;
    if (!series || start >= MIN(begun_before, time))
        return;
    add_value(thread, series, start,
              (struct sample_value){series->metric, !thread->wait.is_counted, time - start});
    thread->wait.counted_until = time;
    thread->wait.is_counted = true;
}

void thread_samples_end_wait(struct thread_samples *thread, uint64_t time)
{
    thread_samples_count_wait(thread, time, time);
    forget_wait(thread);
}

void thread_samples_flush(struct thread_samples *thread)
{
    thread_stacks_flush(thread->stacks);
    array_for_each (series, &thread->series)
        if (*series != thread->wait.series)
            end_series(thread, *series);
    thread->series.count = 0;
    thread->wait.owns_series = true;
}
