#include "stacks/stacks.h"

#include <sys/queue.h>

#include "base/budget.h"
#include "base/clock.h"
#include "stacks/joiner.h"
#include "stacks/live_stack.h"

enum {
    /* A retry then has as many snapshots from after the sample as from before it. */
    SNAPSHOTS_PER_RETRY = MOST_SNAPSHOTS / 2,
    MOST_RETRIES = 4,
    MOST_PENDING_SAMPLES = 4096, /* of one thread */
};

/* For the frames of the pending samples of all threads. */
#define PENDING_BUDGET MEBIBYTES(12)
/* Draining the rings eagerly costs, so a stray cut sample asks for it only briefly. */
#define FRESH_TIME_PER_SAMPLE (25 * MILLISECOND)
#define LONGEST_FRESH_TIME (500 * MILLISECOND)
#define SNAPSHOT_LIFETIME (2 * SECOND)

struct taken_sample {
    uint64_t time;
    struct sample_frames frames;
    uint64_t epoch, loss_count, attempt_count; /* the thread's, at the time */
    uint64_t held_bytes;                       /* its share of the budget, while it is pending */
};

struct thread_stacks {
    struct stack_builder *builder;
    void *owner;
    uint64_t epoch, loss_count;
    struct joiner joiner;
    struct live_stack live;

    bool is_deep; /* and so in the builder's list */
    LIST_ENTRY(thread_stacks) link;
    /* Oldest first. The first is cut and waits for more snapshots, and the rest wait their turn. */
    ARRAY(struct taken_sample) pending;
};

struct stack_builder {
    struct stack_options options;
    struct sample_unwinder tools;
    struct snapshot_reader *reader;
    stack_callback *callback;

    struct taken_sample current;
    LIST_HEAD(, thread_stacks) deep_threads;
    size_t deep_thread_count;
    struct budget pending_budget;
    uint64_t loss_count, fresh_samples_until;
};

struct stack_builder *stack_builder_create(const struct stack_options *options,
                                           struct image_set *images, stack_callback *callback)
{
    struct stack_builder *builder = xcalloc(1, sizeof *builder);
    struct unwinder *unwinder = unwinder_create(options->machine);
    builder->options = *options;
    builder->tools = (struct sample_unwinder){&builder->options, images, unwinder};
    builder->reader = snapshot_reader_create(unwinder);
    builder->pending_budget.limit = PENDING_BUDGET;
    builder->callback = callback;
    return builder;
}

static void free_frames(struct sample_frames *frames)
{
    free(frames->kernel.items);
    free(frames->user.items);
}

void stack_builder_destroy(struct stack_builder *builder)
{
    if (!builder)
        return;
    snapshot_reader_destroy(builder->reader);
    unwinder_destroy(builder->tools.unwinder);
    free_frames(&builder->current.frames);
    free(builder);
}

struct thread_stacks *thread_stacks_create(struct stack_builder *builder, void *owner)
{
    struct thread_stacks *thread = xmalloc(sizeof *thread);
    *thread = (struct thread_stacks){.builder = builder, .owner = owner};
    return thread;
}

static void become_deep(struct thread_stacks *thread)
{
    if (thread->is_deep)
        return;
    thread->is_deep = true;
    LIST_INSERT_HEAD(&thread->builder->deep_threads, thread, link);
    thread->builder->deep_thread_count++;
}

static void forget_snapshots(struct thread_stacks *thread)
{
    if (!thread->is_deep)
        return;
    thread->is_deep = false;
    LIST_REMOVE(thread, link);
    thread->builder->deep_thread_count--;
    snapshots_deinit(&thread->live.snapshots);
}

void thread_stacks_destroy(struct thread_stacks *thread)
{
    if (!thread)
        return;
    thread_stacks_flush(thread);
    forget_snapshots(thread);
    joiner_deinit(&thread->joiner);
    free(thread->pending.items);
    free(thread);
}

static void try_to_complete(const struct thread_stacks *thread, struct taken_sample *sample)
{
    if (!sample->frames.can_join)
        return;
    const struct stack_options *options = &thread->builder->options;
    const struct live_stack *live = &thread->live;
    const struct timestamp when = {sample->time, sample->epoch};
    frame_array *cut = &sample->frames.user;
    bool has_snapshots = live->snapshots.list.count || (options->live && !live->is_unreadable);
    if (has_snapshots ? snapshots_complete(&live->snapshots, cut, when)
                      : joiner_complete(&thread->joiner, cut, sample->loss_count,
                                        options->joiner_min_matching_nodes))
        sample_frames_mark_joined(&sample->frames);
}

static void emit(struct thread_stacks *thread, struct taken_sample *sample)
{
    struct sample_frames *frames = &sample->frames;
    try_to_complete(thread, sample);
    const struct built_stack stack = {
        .kernel_frames = &frames->kernel,
        .user_frames = &frames->user,
        .stop = frames->stop,
        .truncated = !frames->is_whole,
        .joined = frames->is_joined,
    };
    thread->builder->callback(thread->owner, &stack);
    joiner_remember(&thread->joiner, frames, sample->loss_count);
}

/* Call whenever a pending sample's frames have changed. */
static void update_budget(struct stack_builder *builder, struct taken_sample *sample)
{
    size_t count = sample->frames.kernel.count + sample->frames.user.count;
    budget_update(&builder->pending_budget, &sample->held_bytes,
                  count * sizeof(struct stack_frame));
}

static void add_pending(struct thread_stacks *thread, struct taken_sample sample)
{
    const struct sample_frames frames = sample.frames;
    sample.frames.kernel = sample.frames.user = (frame_array){0};
    frame_array_append(&sample.frames.kernel, frames.kernel.items, frames.kernel.count);
    frame_array_append(&sample.frames.user, frames.user.items, frames.user.count);
    update_budget(thread->builder, &sample);
    array_push(&thread->pending, sample);
}

static bool must_wait(const struct thread_stacks *thread, const struct taken_sample *sample)
{
    uint64_t attempts_since = thread->live.attempt_count - sample->attempt_count;
    return sample->frames.can_join && thread->is_deep && !thread->live.is_unreadable &&
           attempts_since < (uint64_t)MOST_RETRIES * SNAPSHOTS_PER_RETRY;
}

/* Emits the samples that are ready, that are older than `time`, or that there is no room for. */
static void emit_pending(struct thread_stacks *thread, uint64_t time)
{
    struct budget *budget = &thread->builder->pending_budget;
    size_t done = 0;
    array_for_each (sample, &thread->pending) {
        bool has_room =
            thread->pending.count - done < MOST_PENDING_SAMPLES && !budget_is_exceeded(budget);
        if (must_wait(thread, sample) && sample->time >= time && has_room)
            break;
        emit(thread, sample);
        budget_update(budget, &sample->held_bytes, 0);
        free_frames(&sample->frames);
        done++;
    }
    thread->pending.count -= done;
    if (done)
        memmove(thread->pending.items, thread->pending.items + done,
                thread->pending.count * sizeof *thread->pending.items);
}

/* Call before each snapshot, when the last one has been confirmed. */
static void retry_pending(struct thread_stacks *thread)
{
    array_for_each (sample, &thread->pending) {
        if ((thread->live.attempt_count + 1 - sample->attempt_count) % SNAPSHOTS_PER_RETRY)
            continue;
        try_to_complete(thread, sample);
        update_budget(thread->builder, sample);
    }
}

static void ask_for_fresh_samples(struct stack_builder *builder)
{
    uint64_t now = clock_now();
    builder->fresh_samples_until = MIN(
        MAX(builder->fresh_samples_until, now) + FRESH_TIME_PER_SAMPLE, now + LONGEST_FRESH_TIME);
}

static void follow_live_stack(struct thread_stacks *thread, const struct address_space *space,
                              const struct event *event, const struct sample_walk *walk)
{
    struct stack_builder *builder = thread->builder;
    struct sample_frames *frames = &builder->current.frames;
    snapshots_confirm(&thread->live.snapshots, &frames->user,
                      (struct timestamp){event->time, thread->epoch});
    if (!frames->can_join)
        return;
    become_deep(thread);
    if (live_stack_is_due(&thread->live, event)) {
        retry_pending(thread);
        const struct live_sample sample = {event, space, frames, walk, thread->epoch};
        live_stack_take_snapshot(&thread->live, builder->reader, &sample,
                                 builder->deep_thread_count);
    }
    if (!thread->live.is_unreadable)
        ask_for_fresh_samples(builder);
}

void thread_stacks_add(struct thread_stacks *thread, const struct address_space *space,
                       const struct event *event)
{
    struct stack_builder *builder = thread->builder;
    struct taken_sample *sample = &builder->current;
    struct sample_walk walk;
    sample_unwind(&builder->tools, space, &event->sample, &sample->frames, &walk);
    thread->epoch += sample->frames.is_whole || thread->loss_count != builder->loss_count;
    thread->loss_count = builder->loss_count;

    sample->time = event->time;
    sample->epoch = thread->epoch;
    sample->loss_count = thread->loss_count;
    sample->attempt_count = thread->live.attempt_count;
    if (builder->options.live)
        follow_live_stack(thread, space, event, &walk);

    if (thread->pending.count || must_wait(thread, sample)) {
        add_pending(thread, *sample);
        emit_pending(thread, 0);
    } else {
        emit(thread, sample);
    }
}

bool stack_builder_unwind(struct stack_builder *builder, const struct address_space *space,
                          const struct sample *sample, const frame_array **frames)
{
    static const struct stack_options from_copy = {CALL_GRAPH_DWARF};
    struct sample_unwinder tools = builder->tools;
    tools.options = &from_copy;
    struct sample_walk walk;
    sample_unwind(&tools, space, sample, &builder->current.frames, &walk);
    *frames = &builder->current.frames.user;
    return builder->current.frames.is_whole;
}

void thread_stacks_flush(struct thread_stacks *thread)
{
    emit_pending(thread, NEVER);
}

void stack_builder_note_loss(struct stack_builder *builder)
{
    builder->loss_count++;
}

void stack_builder_flush_before(struct stack_builder *builder, uint64_t time)
{
    for (struct thread_stacks *thread = LIST_FIRST(&builder->deep_threads), *next; thread;
         thread = next) {
        next = LIST_NEXT(thread, link);
        emit_pending(thread, time);
        if (!thread->pending.count && thread->live.last_attempt_time + SNAPSHOT_LIFETIME < time)
            forget_snapshots(thread);
    }
}

bool stack_builder_wants_fresh_samples(const struct stack_builder *builder)
{
    return builder->deep_thread_count && clock_now() < builder->fresh_samples_until;
}
