#include "stacks/live_stack.h"

#include "base/budget.h"
#include "base/clock.h"

enum {
    PAUSE_NANOSECONDS_PER_BYTE = 4,
    LEAST_SNAPSHOT_COST = 32 << 10, /* in bytes */
};

/* For the snapshots of all threads, in equal shares. */
#define SNAPSHOTS_BUDGET MEBIBYTES(10)
/* A sleep may be long, so its stack is read up to this much ahead of schedule. */
#define SLEEP_CREDIT (20 * MILLISECOND)

static bool may_be_asleep(const struct live_stack *stack, const struct event *event, uint64_t now)
{
    return event->kind == EVENT_WAIT && now + SLEEP_CREDIT >= stack->next_attempt_time;
}

bool live_stack_is_due(const struct live_stack *stack, const struct event *event)
{
    uint64_t now = clock_now();
    return (event->time > stack->last_attempt_time && now >= stack->next_attempt_time) ||
           may_be_asleep(stack, event, now);
}

/* No later sample will come while a thread sleeps, but the kernel can say where it is. */
static void confirm_by_sleep(const struct live_sample *sample, struct snapshot *snapshot)
{
    const struct sample_walk *walk = sample->walk;
    if (!snapshot->has_leaf || !thread_is_blocked_at(sample->event->pid, sample->event->tid,
                                                     walk->stack.start, walk->start.registers.pc))
        return;
    snapshot->confirmed = CONFIRMED_ALL_FRAMES;
    if (join_stack(&sample->frames->user, &snapshot->frames, walk->frame_count))
        sample_frames_mark_joined(sample->frames);
}

void live_stack_take_snapshot(struct live_stack *stack, struct snapshot_reader *reader,
                              const struct live_sample *sample, size_t deep_thread_count)
{
    uint64_t start_time = clock_now();
    bool is_sleep = may_be_asleep(stack, sample->event, start_time);
    const struct sample_walk *walk = sample->walk;
    const frame_array frames = {sample->frames->user.items, walk->frame_count};
    const struct cut_sample cut = {sample->event->tid, sample->space, &walk->stack, &frames,
                                   &walk->end};
    struct snapshot snapshot = {0};
    size_t cost = LEAST_SNAPSHOT_COST;
    enum snapshot_result result = snapshot_reader_read(reader, &cut, &snapshot, &cost);

    stack->is_unreadable = result == SNAPSHOT_REFUSED;
    stack->attempt_count++;
    stack->last_attempt_time = clock_now();
    stack->next_attempt_time = MAX(stack->next_attempt_time, start_time) +
                               cost * PAUSE_NANOSECONDS_PER_BYTE * deep_thread_count;
    if (result != SNAPSHOT_TAKEN)
        return;
    snapshot.when = (struct timestamp){stack->last_attempt_time, sample->epoch};
    if (is_sleep)
        confirm_by_sleep(sample, &snapshot);
    snapshots_add(&stack->snapshots, &snapshot);
    snapshots_trim(&stack->snapshots, SNAPSHOTS_BUDGET / deep_thread_count);
}
