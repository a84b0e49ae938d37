#include "track/tracker.h"

#include "base/clock.h"
#include "track/tasks.h"

#define SWEEP_INTERVAL (100 * MILLISECOND)
/* Short enough for a killed recording to hold all but its last two seconds. */
#define LONGEST_HOLD (300 * MILLISECOND)

struct tracker {
    struct image_set *images;
    struct batch *batch;
    struct stack_builder *builder;
    struct tasks tasks;
    unsigned stride;
    uint64_t now, last_sweep;
};

static struct lane *lane_create(const struct task *task)
{
    const struct process *process = task->process;
    struct lane *lane = xmalloc(sizeof *lane);
    *lane = (struct lane){
        .pid = process->pid,
        .tid = task->tid,
        .name = task->name ? xstrdup(task->name) : NULL,
        .executable = xstrdup(process->executable ?: ""),
        .command = xstrdup(process->command ?: ""),
    };
    return lane;
}

/* Queues a sample of the task's last stack. */
static void queue(struct tracker *tracker, struct task *task, struct batch_sample sample)
{
    struct batch *batch = tracker->batch;
    if (!task->lane) {
        task->lane = lane_create(task);
        task->frames_in_lane = 0;
    }
    sample.lane = task->lane;
    sample.truncated = task->last_truncated;
    sample.kept_frames = (uint32_t)task->frames_in_lane;
    sample.new_frames = (uint32_t)(task->last_stack.count - task->frames_in_lane);
    while (task->frames_in_lane < task->last_stack.count)
        array_push(&batch->frames, task->last_stack.items[task->frames_in_lane++]);
    array_push(&batch->samples, sample);
}

static void replace_last_stack(struct task *task, const struct built_stack *stack)
{
    size_t depth = stack->frame_count;
    size_t comparable =
        stack->truncated == task->last_truncated ? MIN(depth, task->frames_in_lane) : 0;
    array_reserve(&task->last_stack, depth);
    struct code_address *last = task->last_stack.items;
    size_t kept = 0;
    while (kept < comparable &&
           !memcmp(&last[kept], &stack->frames[depth - 1 - kept], sizeof *last))
        kept++;
    for (size_t i = kept; i < depth; i++)
        last[i] = stack->frames[depth - 1 - i];
    task->last_stack.count = depth;
    task->last_truncated = stack->truncated;
    task->frames_in_lane = kept;
}

static void take_stack(void *context, void *owner, const struct built_stack *stack)
{
    struct tracker *tracker = context;
    struct task *task = owner;
    replace_last_stack(task, stack);
    /* A wait is queued once its length is known. */
    if (stack->kind == EVENT_WAIT)
        return;
    queue(tracker, task,
          (struct batch_sample){NULL, stack->time, stack->period, stack->source, stack->count});
    tracker->batch->tallies[FACT_TRUNCATED] += stack->truncated ? stack->count : 0;
    tracker->batch->tallies[FACT_JOINED] += stack->joined ? stack->count : 0;
}

/* Queues the waiting up to `time`. A long wait goes in several parts, and counts once. */
static void queue_wait(struct tracker *tracker, struct task *task, uint64_t time)
{
    if (!task->is_waiting || time <= task->waiting_since)
        return;
    thread_stacks_flush(task->stacks);
    queue(tracker, task,
          (struct batch_sample){NULL, task->waiting_since, time - task->waiting_since,
                                WAITING_METRIC, !task->wait_is_counted});
    task->waiting_since = time;
    task->wait_is_counted = true;
}

static void queue_skipped(struct tracker *tracker, struct task *task)
{
    if (!task->skipped.count)
        return;
    thread_stacks_flush(task->stacks);
    queue(tracker, task, task->skipped);
    tracker->batch->tallies[FACT_TRUNCATED] += task->last_truncated ? task->skipped.count : 0;
    task->skipped = (struct batch_sample){0};
}

/* What follows goes under the task's new name or program. */
static void end_lane(struct tracker *tracker, struct task *task)
{
    if (task->stacks)
        thread_stacks_flush(task->stacks);
    queue_skipped(tracker, task);
    if (task->lane)
        array_push(&tracker->batch->ended_lanes, TAKE(task->lane));
}

static void end_task(void *context, struct task *task)
{
    struct tracker *tracker = context;
    queue_wait(tracker, task, tracker->now);
    end_lane(tracker, task);
    if (task->stacks)
        thread_stacks_destroy(task->stacks);
    free(task->last_stack.items);
}

/* Under overload, all but one in `stride` samples count under the stack of that one. */
static bool skip_sample(struct tracker *tracker, struct task *task, const struct event *event)
{
    if (event->kind != EVENT_SAMPLE || !task->last_stack.count ||
        task->skipped.count + 1 >= tracker->stride) {
        queue_skipped(tracker, task);
        return false;
    }
    task->skipped.time = event->time;
    task->skipped.metric = event->sample.source;
    task->skipped.count += event->sample.count;
    task->skipped.total += event->sample.period;
    tracker->batch->tallies[FACT_THINNED] += event->sample.count;
    return true;
}

static void add_sample(struct tracker *tracker, const struct event *event)
{
    struct task *task = tasks_get(&tracker->tasks, event);
    if (event->kind == EVENT_WAIT && task->exit_time)
        return;
    /* If it was still waiting, the record of its waking was lost, and the length with it. */
    task->is_waiting = event->kind == EVENT_WAIT;
    task->waiting_since = event->time;
    task->wait_is_counted = false;
    if (skip_sample(tracker, task, event))
        return;
    task->stacks = task->stacks ?: thread_stacks_create(tracker->builder, task);
    thread_stacks_add(task->stacks, task->process->space, event);
}

static void stop_waiting(struct tracker *tracker, const struct event *event)
{
    struct task *task = id_map_get(&tracker->tasks.threads, event->tid);
    if (!task)
        return;
    queue_wait(tracker, task, event->time);
    task->is_waiting = false;
    if (event->kind == EVENT_EXIT)
        task->exit_time = MAX(event->time, 1);
}

struct mapped_file tracker_mapped_file(const struct event *event)
{
    const struct map_event *map = &event->map;
    return (struct mapped_file){
        .pid = event->pid,
        .start = map->start,
        .size = map->size,
        .file_offset = map->file_offset,
        .path = map->path,
        .device_major = map->device_major,
        .device_minor = map->device_minor,
        .inode = map->inode,
        .inode_generation = map->inode_generation,
        .build_id = map->build_id,
        .build_id_size = map->build_id_size,
        .time = event->time,
    };
}

static void set_text(struct tracker *tracker, struct task *task, char **field, const char *text)
{
    if (*field && !strcmp(*field, text))
        return;
    end_lane(tracker, task);
    free(*field);
    *field = xstrdup(text);
}

static void add_mapping(struct tracker *tracker, const struct event *event)
{
    if (event->map.in_kernel)
        return;
    struct task *task = tasks_get(&tracker->tasks, event);
    struct mapped_file file = tracker_mapped_file(event);
    const struct image *image = image_set_open_mapped(tracker->images, &file);
    address_space_map(task->process->space, &file, image);
    /* The kernel maps the program before its interpreter. */
    if (!task->process->executable && image->kind != IMAGE_JIT && *image->path == '/')
        set_text(tracker, task, &task->process->executable, image->path);
}

static void set_name(struct tracker *tracker, const struct event *event)
{
    struct task *task = tasks_get(&tracker->tasks, event);
    set_text(tracker, task, event->kind == EVENT_NAME ? &task->name : &task->process->command,
             event->name);
}

void tracker_deliver(struct tracker *tracker, const struct event *event)
{
    uint64_t *tallies = tracker->batch->tallies;
    switch (event->kind) {
    case EVENT_SAMPLE:
    case EVENT_WAIT:
        add_sample(tracker, event);
        break;
    case EVENT_RESUME:
    case EVENT_EXIT:
        stop_waiting(tracker, event);
        break;
    case EVENT_MAP:
        add_mapping(tracker, event);
        break;
    case EVENT_FORK:
        tasks_fork(&tracker->tasks, event);
        break;
    case EVENT_EXEC:
        tasks_exec(&tracker->tasks, event);
        break;
    case EVENT_NAME:
    case EVENT_COMMAND_LINE:
        set_name(tracker, event);
        break;
    case EVENT_NOTE:
        batch_note(tracker->batch, "%s", event->name);
        break;
    case EVENT_LOST_SAMPLES:
        tallies[FACT_LOST] += event->lost;
        stack_builder_note_loss(tracker->builder);
        break;
    case EVENT_LOST_MAPPINGS:
        tallies[FACT_LOST_MAPPINGS] += event->lost;
        break;
    case EVENT_THROTTLE:
        tallies[FACT_THROTTLED]++;
        stack_builder_note_loss(tracker->builder);
        break;
    }
    tracker_advance(tracker, event->time);
}

void tracker_advance(struct tracker *tracker, uint64_t time)
{
    tracker->now = MAX(tracker->now, time);
    if (tracker->now - tracker->last_sweep < SWEEP_INTERVAL)
        return;
    tasks_forget_exited(&tracker->tasks, tracker->last_sweep);
    tracker->last_sweep = tracker->now;
    uint64_t overdue = tracker->now - MIN(tracker->now, LONGEST_HOLD);
    stack_builder_flush_before(tracker->builder, overdue);
    for (size_t i = 0; i < tracker->tasks.threads.capacity; i++) {
        struct task *task = tracker->tasks.threads.slots[i].value;
        /* Only up to the recent past: the thread may have woken with its record still on the way.
         */
        if (task && task->is_waiting && task->waiting_since < overdue)
            queue_wait(tracker, task, tracker->now - SWEEP_INTERVAL);
    }
}

void tracker_thin(struct tracker *tracker, unsigned stride)
{
    tracker->stride = stride;
}

bool tracker_wants_fresh_samples(const struct tracker *tracker)
{
    return stack_builder_wants_fresh_samples(tracker->builder);
}

struct tracker *tracker_create(const struct stack_options *options, struct image_set *images,
                               struct batch *batch)
{
    struct tracker *tracker = xmalloc(sizeof *tracker);
    *tracker = (struct tracker){
        .images = images,
        .batch = batch,
        .builder = stack_builder_create(options, images, take_stack, tracker),
        .tasks = {.ending = end_task, .context = tracker},
    };
    return tracker;
}

void tracker_destroy(struct tracker *tracker)
{
    if (!tracker)
        return;
    tasks_deinit(&tracker->tasks);
    stack_builder_destroy(tracker->builder);
    free(tracker);
}
