#include "track/tracker.h"

#include "base/clock.h"
#include "track/thread_samples.h"

#define SWEEP_INTERVAL (100 * MILLISECOND)
/* Short enough for a killed recording to hold all but its last two seconds. */
#define LONGEST_HOLD (300 * MILLISECOND)

struct tracker {
    struct image_set *images;
    struct sample_pipeline pipeline;
    struct tasks tasks;
    uint64_t now, last_sweep;
    ARRAY(struct code_address) unwound;
};

static void end_task(void *context, struct task *task)
{
    const struct tracker *tracker = context;
    if (!task->samples)
        return;
    thread_samples_end_wait(task->samples, tracker->now);
    thread_samples_destroy(task->samples);
}

static void add_sample(struct tracker *tracker, const struct event *event)
{
    struct task *task = tasks_get(&tracker->tasks, event);
    if (event->kind == EVENT_WAIT && task->exit_time)
        return;
    task->samples = task->samples ?: thread_samples_create(&tracker->pipeline, task);
    thread_samples_add(task->samples, event);
}

static void end_wait(struct tracker *tracker, const struct event *event)
{
    struct task *task = id_map_get(&tracker->tasks.threads, event->tid);
    if (task && task->samples)
        thread_samples_end_wait(task->samples, event->time);
    if (task && event->kind == EVENT_EXIT)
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

static void set_text(struct task *task, char **field, const char *text)
{
    if (*field && !strcmp(*field, text))
        return;
    if (task->samples)
        thread_samples_flush(task->samples);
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
    if (event->map.is_ours) {
        if (!image_list_has(&tracker->pipeline.our_images, image))
            array_push(&tracker->pipeline.our_images, image);
        return;
    }
    /* The kernel maps the program before its interpreter. */
    if (!task->process->executable && image->kind != IMAGE_JIT && *image->path == '/')
        set_text(task, &task->process->executable, image->path);
}

static void set_name(struct tracker *tracker, const struct event *event)
{
    struct task *task = tasks_get(&tracker->tasks, event);
    set_text(task, event->kind == EVENT_NAME ? &task->name : &task->process->command, event->name);
}

void tracker_deliver(struct tracker *tracker, const struct event *event)
{
    uint64_t *counters = tracker->pipeline.batch->counters;
    switch (event->kind) {
    case EVENT_SAMPLE:
    case EVENT_WAIT:
        add_sample(tracker, event);
        break;
    case EVENT_RESUME:
    case EVENT_EXIT:
        end_wait(tracker, event);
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
        batch_note(tracker->pipeline.batch, "%s", event->name);
        break;
    case EVENT_LOST_SAMPLES:
    case EVENT_LOST_WAITS:
        counters[FACT_LOST_WAITS] += event->kind == EVENT_LOST_WAITS ? event->lost : 0;
        counters[FACT_LOST] += event->lost;
        stack_builder_note_loss(tracker->pipeline.builder);
        break;
    case EVENT_LOST_MAPPINGS:
        counters[FACT_LOST_MAPPINGS] += event->lost;
        break;
    case EVENT_THROTTLE:
        counters[FACT_THROTTLED]++;
        stack_builder_note_loss(tracker->pipeline.builder);
        break;
    }
    tracker_advance(tracker, event->time);
}

struct unwound_stack tracker_unwind(struct tracker *tracker, const struct event *event)
{
    const struct task *task = tasks_get(&tracker->tasks, event);
    const frame_array *frames;
    bool is_whole = stack_builder_unwind(tracker->pipeline.builder, task->process->space,
                                         &event->sample, &frames);
    array_reserve(&tracker->unwound, frames->count);
    size_t depth = 0;
    for (size_t i = frames->count; i-- > 0;)
        if (!image_list_has(&tracker->pipeline.our_images, frames->items[i].code.image))
            tracker->unwound.items[depth++] = frames->items[i].code;
    return (struct unwound_stack){task, tracker->unwound.items, depth, !is_whole};
}

void tracker_advance(struct tracker *tracker, uint64_t time)
{
    tracker->now = MAX(tracker->now, time);
    if (tracker->now - tracker->last_sweep < SWEEP_INTERVAL)
        return;
    tasks_forget_exited(&tracker->tasks, tracker->last_sweep);
    tracker->last_sweep = tracker->now;
    uint64_t overdue = tracker->now - MIN(tracker->now, LONGEST_HOLD);
    stack_builder_flush_before(tracker->pipeline.builder, overdue);
    for (size_t i = 0; i < tracker->tasks.threads.capacity; i++) {
        struct task *task = tracker->tasks.threads.slots[i].value;
        /* Only up to the recent past: the thread may have woken with its record still on the way.
         */
        if (task && task->samples)
            thread_samples_count_wait(task->samples, overdue, tracker->now - SWEEP_INTERVAL);
    }
}

void tracker_report_load(struct tracker *tracker, unsigned busy_percent)
{
    thinning_report_load(&tracker->pipeline.thinning, busy_percent);
}

bool tracker_wants_fresh_samples(const struct tracker *tracker)
{
    return stack_builder_wants_fresh_samples(tracker->pipeline.builder);
}

struct tracker *tracker_create(const struct stack_options *options, struct image_set *images,
                               struct batch *batch)
{
    struct tracker *tracker = xmalloc(sizeof *tracker);
    *tracker = (struct tracker){
        .images = images,
        .pipeline = {.builder = stack_builder_create(options, images, thread_samples_take_stack),
                     .batch = batch},
        .tasks = {.ending = end_task, .context = tracker},
    };
    return tracker;
}

void tracker_destroy(struct tracker *tracker)
{
    if (!tracker)
        return;
    tasks_deinit(&tracker->tasks);
    stack_builder_destroy(tracker->pipeline.builder);
    free(tracker->pipeline.our_images.items);
    free(tracker->unwound.items);
    free(tracker);
}
