#include "stacks/stacks.h"

#include <sys/queue.h>

#include "base/clock.h"
#include "stacks/live.h"
#include "stacks/sample_frames.h"

enum {
    READS_PER_ATTEMPT = MOST_READINGS / 2, /* as much evidence after a sample as before it */
    MOST_ATTEMPTS = 4,
    MOST_BLANK_SAMPLES = 2,         /* for the joiner to look past */
    MOST_WAITING_SAMPLES = 4096,    /* of one thread */
    MOST_HELD_FRAMES = 1 << 19,     /* of all threads, waiting or read: 20 MiB */
    PAUSE_NANOSECONDS_PER_BYTE = 4, /* keeps reading to a few percent of a core */
    LEAST_READ_COST = 32 << 10,     /* in bytes */
};

/* A sleep may be long, so its stack is read even while reading is this far over its budget. */
#define WAIT_READ_CREDIT (20 * MILLISECOND)
/* Draining the rings eagerly costs, so a stray cut sample asks for it only briefly. */
#define FRESH_TIME_PER_SAMPLE (25 * MILLISECOND)
#define LONGEST_FRESH_TIME (500 * MILLISECOND)
#define READINGS_LIFETIME (2 * SECOND)

struct taken_sample {
    struct built_stack stack; /* the event's part */
    struct sample_frames frames;
    uint64_t visit, loss_count;
    uint64_t read_count; /* the thread's, at the time */
};

struct thread_stacks {
    struct stack_builder *builder;
    void *owner;
    uint64_t visit, loss_count;

    /* For the joiner: the last stack that went out, if it was whole. */
    frame_array previous;
    uint64_t previous_loss_count, blank_count, last_sp;

    /* For live reads. A thread is in the builder's list while `is_deep`. */
    bool is_deep, is_unreadable;
    LIST_ENTRY(thread_stacks) link;
    ARRAY(struct taken_sample) waiting; /* oldest first; the first is cut */
    struct readings readings;
    uint64_t read_count, last_read_time, next_read_time;
};

struct stack_builder {
    struct stack_options options;
    struct sample_unwinder tools;
    struct live_reader *reader;
    stack_callback *callback;
    void *context;

    struct taken_sample current;
    ARRAY(struct code_address) addresses;
    LIST_HEAD(, thread_stacks) deep_threads;
    size_t deep_thread_count, held_frames;
    uint64_t loss_count, fresh_samples_until;
};

struct stack_builder *stack_builder_create(const struct stack_options *options,
                                           struct image_set *images, stack_callback *callback,
                                           void *context)
{
    struct stack_builder *builder = xcalloc(1, sizeof *builder);
    struct unwinder *unwinder = unwinder_create(options->machine);
    builder->options = *options;
    builder->tools = (struct sample_unwinder){&builder->options, images, unwinder};
    builder->reader = live_reader_create(unwinder);
    builder->callback = callback;
    builder->context = context;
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
    live_reader_destroy(builder->reader);
    unwinder_destroy(builder->tools.unwinder);
    free_frames(&builder->current.frames);
    free(builder->addresses.items);
    free(builder);
}

struct thread_stacks *thread_stacks_create(struct stack_builder *builder, void *owner)
{
    struct thread_stacks *thread = xmalloc(sizeof *thread);
    *thread = (struct thread_stacks){.builder = builder, .owner = owner};
    return thread;
}

static void forget_readings(struct thread_stacks *thread)
{
    if (!thread->is_deep)
        return;
    thread->is_deep = false;
    LIST_REMOVE(thread, link);
    thread->builder->deep_thread_count--;
    thread->builder->held_frames -= thread->readings.frame_count;
    readings_deinit(&thread->readings);
}

void thread_stacks_destroy(struct thread_stacks *thread)
{
    if (!thread)
        return;
    thread_stacks_flush(thread);
    forget_readings(thread);
    free(thread->waiting.items);
    free(thread->previous.items);
    free(thread);
}

static bool find_callers(const struct thread_stacks *thread, struct taken_sample *sample)
{
    const struct stack_options *options = &thread->builder->options;
    frame_array *cut = &sample->frames.user;
    if (thread->readings.list.count || (options->live && !thread->is_unreadable))
        return readings_complete(&thread->readings, cut,
                                 (struct occasion){sample->stack.time, sample->visit});
    return sample->loss_count == thread->previous_loss_count &&
           join_stack(cut, &thread->previous, options->joiner_min_matching_nodes);
}

static void mark_joined(struct sample_frames *frames)
{
    frames->is_whole = frames->is_joined = true;
    frames->can_join = false;
}

static void try_to_complete(const struct thread_stacks *thread, struct taken_sample *sample)
{
    if (sample->frames.can_join && find_callers(thread, sample))
        mark_joined(&sample->frames);
}

/* Whether the sample has only its leaf, and gives no reason to doubt the stack before it. */
static bool is_passed_over(struct thread_stacks *thread, const struct sample_frames *frames)
{
    bool is_blank = !frames->is_whole && frames->user.count == 1;
    uint64_t sp = frames->user.count ? frames->user.items[0].sp : 0;
    /* While the stack grows into a new page the kernel can copy nothing of it. */
    bool is_growing = frames->can_join && sp <= thread->last_sp;
    thread->last_sp = sp;
    thread->blank_count = is_blank ? thread->blank_count + !is_growing : 0;
    return is_blank && thread->blank_count <= MOST_BLANK_SAMPLES;
}

/* Swaps the arrays of user frames. */
static void remember_for_joiner(struct thread_stacks *thread, struct taken_sample *sample)
{
    if (is_passed_over(thread, &sample->frames))
        return;
    frame_array spare = thread->previous;
    thread->previous = sample->frames.user;
    sample->frames.user = spare;
    if (!sample->frames.is_whole)
        thread->previous.count = 0;
    thread->previous_loss_count = sample->loss_count;
}

static void give_out(struct thread_stacks *thread, struct taken_sample *sample)
{
    struct stack_builder *builder = thread->builder;
    struct sample_frames *frames = &sample->frames;
    try_to_complete(thread, sample);

    array_reserve(&builder->addresses, frames->kernel.count + frames->user.count);
    struct code_address *next = builder->addresses.items;
    array_for_each (frame, &frames->kernel)
        *next++ = frame->code;
    array_for_each (frame, &frames->user)
        *next++ = frame->code;
    sample->stack.frames = builder->addresses.items;
    sample->stack.frame_count = frames->kernel.count + frames->user.count;
    sample->stack.user_frames = &frames->user;
    sample->stack.stop = frames->stop;
    sample->stack.truncated = !frames->is_whole;
    sample->stack.joined = frames->is_joined;
    builder->callback(builder->context, thread->owner, &sample->stack);

    remember_for_joiner(thread, sample);
}

static bool must_wait(const struct thread_stacks *thread, const struct taken_sample *sample)
{
    return sample->frames.can_join && thread->is_deep && !thread->is_unreadable &&
           thread->read_count < sample->read_count + (uint64_t)MOST_ATTEMPTS * READS_PER_ATTEMPT;
}

/* Gives out the samples that are ready, that are older than `time`, or that there is no room for.
 */
static void give_out_waiting(struct thread_stacks *thread, uint64_t time)
{
    struct stack_builder *builder = thread->builder;
    size_t done = 0;
    array_for_each (sample, &thread->waiting) {
        bool has_room = thread->waiting.count - done < MOST_WAITING_SAMPLES &&
                        builder->held_frames < MOST_HELD_FRAMES;
        if (must_wait(thread, sample) && sample->stack.time >= time && has_room)
            break;
        builder->held_frames -= sample->frames.user.count;
        give_out(thread, sample);
        free_frames(&sample->frames);
        done++;
    }
    thread->waiting.count -= done;
    if (done)
        memmove(thread->waiting.items, thread->waiting.items + done,
                thread->waiting.count * sizeof *thread->waiting.items);
}

static void try_waiting_samples(struct thread_stacks *thread)
{
    array_for_each (sample, &thread->waiting) {
        if ((thread->read_count - sample->read_count) % READS_PER_ATTEMPT)
            continue;
        thread->builder->held_frames -= sample->frames.user.count;
        try_to_complete(thread, sample);
        thread->builder->held_frames += sample->frames.user.count;
    }
}

static void keep_reading(struct thread_stacks *thread, const struct reading *reading)
{
    struct stack_builder *builder = thread->builder;
    struct readings *readings = &thread->readings;
    builder->held_frames -= readings->frame_count;
    readings_add(readings, reading);
    size_t share = MOST_HELD_FRAMES / 2 / builder->deep_thread_count;
    while (readings->frame_count > share && readings->list.count > 1)
        readings_drop_oldest(readings);
    builder->held_frames += readings->frame_count;
}

static void read_live_stack(struct thread_stacks *thread, const struct address_space *space,
                            const struct event *event, const struct sample_walk *walk)
{
    struct stack_builder *builder = thread->builder;
    uint64_t now = clock_now();
    bool is_due = event->time > thread->last_read_time && now >= thread->next_read_time;
    bool may_be_asleep =
        event->kind == EVENT_WAIT && now + WAIT_READ_CREDIT >= thread->next_read_time;
    if (!is_due && !may_be_asleep)
        return;

    thread->read_count++;
    try_waiting_samples(thread);

    const frame_array frames = {builder->current.frames.user.items, walk->frame_count};
    const struct cut_sample sample = {event->tid, space, &walk->stack, &frames, &walk->end};
    struct reading reading = {0};
    size_t cost = LEAST_READ_COST;
    enum live_result result = live_reader_read(builder->reader, &sample, &reading, &cost);
    thread->is_unreadable = result == LIVE_REFUSED;
    thread->last_read_time = clock_now();
    thread->next_read_time = MAX(thread->next_read_time, now) +
                             cost * PAUSE_NANOSECONDS_PER_BYTE * builder->deep_thread_count;
    if (result != LIVE_READ)
        return;
    reading.occasion = (struct occasion){thread->last_read_time, thread->visit};
    /* No later sample will come while it sleeps, but the kernel can say where it is. */
    if (may_be_asleep && reading.has_leaf &&
        thread_is_blocked_at(event->pid, event->tid, walk->stack.start, walk->start.registers.pc)) {
        reading.proof = READING_ALL_FRAMES;
        if (join_stack(&builder->current.frames.user, &reading.frames, walk->frame_count))
            mark_joined(&builder->current.frames);
    }
    keep_reading(thread, &reading);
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
    const struct sample_frames *frames = &builder->current.frames;
    builder->held_frames -= thread->readings.frame_count;
    readings_check(&thread->readings, &frames->user, (struct occasion){event->time, thread->visit});
    builder->held_frames += thread->readings.frame_count;
    if (!frames->can_join)
        return;
    if (!thread->is_deep) {
        thread->is_deep = true;
        LIST_INSERT_HEAD(&builder->deep_threads, thread, link);
        builder->deep_thread_count++;
    }
    read_live_stack(thread, space, event, walk);
    if (!thread->is_unreadable)
        ask_for_fresh_samples(builder);
}

static void start_waiting(struct thread_stacks *thread, struct taken_sample sample)
{
    const struct sample_frames frames = sample.frames;
    sample.frames.kernel = sample.frames.user = (frame_array){0};
    frame_array_append(&sample.frames.kernel, frames.kernel.items, frames.kernel.count);
    frame_array_append(&sample.frames.user, frames.user.items, frames.user.count);
    thread->builder->held_frames += frames.user.count;
    array_push(&thread->waiting, sample);
}

void thread_stacks_add(struct thread_stacks *thread, const struct address_space *space,
                       const struct event *event)
{
    struct stack_builder *builder = thread->builder;
    struct taken_sample *sample = &builder->current;
    struct sample_walk walk;
    sample_unwind(&builder->tools, space, &event->sample, &sample->frames, &walk);
    thread->visit += sample->frames.is_whole || thread->loss_count != builder->loss_count;
    thread->loss_count = builder->loss_count;

    sample->stack = (struct built_stack){event->time};
    sample->visit = thread->visit;
    sample->loss_count = thread->loss_count;
    sample->read_count = thread->read_count;
    if (builder->options.live)
        follow_live_stack(thread, space, event, &walk);

    if (thread->waiting.count || must_wait(thread, sample)) {
        start_waiting(thread, *sample);
        give_out_waiting(thread, 0);
    } else {
        give_out(thread, sample);
    }
}

void thread_stacks_flush(struct thread_stacks *thread)
{
    give_out_waiting(thread, NEVER);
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
        give_out_waiting(thread, time);
        if (!thread->waiting.count && thread->last_read_time + READINGS_LIFETIME < time)
            forget_readings(thread);
    }
}

bool stack_builder_wants_fresh_samples(const struct stack_builder *builder)
{
    return builder->deep_thread_count && clock_now() < builder->fresh_samples_until;
}
