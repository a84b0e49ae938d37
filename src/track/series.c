#include "track/series.h"

#include "profile/memory_metrics.h"
#include "track/tasks.h"

struct sample_series *series_create(const struct task *task, metric_id metric)
{
    const struct process *process = task->process;
    struct sample_series *series = xmalloc(sizeof *series);
    *series = (struct sample_series){
        .pid = process->pid,
        .tid = task->tid,
        .name = task->name ? xstrdup(task->name) : NULL,
        .executable = xstrdup(process->executable ?: ""),
        .command = xstrdup(process->command ?: ""),
        .metric = metric,
    };
    return series;
}

void series_destroy(struct sample_series *series)
{
    free(series->name);
    free(series->executable);
    free(series->command);
    free(series->tracked.frames.items);
    interpreted_frame_set_destroy(series->tracked.interpreted);
    free(series->collected.frames.items);
    free(series);
}

struct placed_frames series_keep_frames(struct sample_series *series, const struct sample *sample)
{
    struct placed_frames kept = {.count = sample->interpreted_frame_count};
    if (!kept.count)
        return kept;
    if (!series->tracked.interpreted)
        series->tracked.interpreted = interpreted_frame_set_create();
    kept.items = xcalloc(kept.count, sizeof *kept.items);
    for (size_t i = 0; i < kept.count; i++) {
        const struct interpreted_frame *frame = &sample->interpreted_frames[i];
        kept.items[i] = (struct placed_frame){
            interpreted_frame_set_intern(series->tracked.interpreted, frame), frame->stack_address};
    }
    return kept;
}

/* Writes the next frame over that of the last stack, and notes where the two stacks part. */
static void append(struct sample_series *series, struct series_frame frame)
{
    size_t depth = series->tracked.frames.count++;
    struct series_frame *last = &series->tracked.frames.items[depth];
    if (depth < series->tracked.queued_frames && memcmp(last, &frame, sizeof frame) != 0)
        series->tracked.queued_frames = depth;
    *last = frame;
}

/* Appends the outermost frames that are left, as far as they lie at or above `sp`. */
static void append_interpreted(struct sample_series *series, struct placed_frames *left,
                               uint64_t sp)
{
    while (left->count && left->items[left->count - 1].stack_address >= sp)
        append(series, (struct series_frame){.interpreted = left->items[--left->count].frame});
}

static void start_stack(struct sample_series *series, size_t depth, bool truncated)
{
    if (truncated != series->tracked.truncated)
        series->tracked.queued_frames = 0;
    series->tracked.truncated = truncated;
    array_reserve(&series->tracked.frames, depth);
    series->tracked.frames.count = 0;
}

void series_set_frames(struct sample_series *series, const struct code_address *frames,
                       size_t depth, bool truncated)
{
    start_stack(series, depth, truncated);
    for (size_t i = 0; i < depth; i++)
        append(series, (struct series_frame){frames[i]});
    series->tracked.queued_frames = MIN(series->tracked.queued_frames, depth);
}

void series_set_stack(struct sample_series *series, const struct built_stack *stack,
                      struct placed_frames interpreted, const image_list *ours)
{
    static const struct interpreted_frame overhead = {FRAME_OF_HEAP_RECORDING, "",
                                                      .is_library = true};
    const frame_array *kernel = stack->kernel_frames;
    const struct stack_frame *user = stack->user_frames->items;
    size_t user_count = stack->user_frames->count;
    start_stack(series, user_count + interpreted.count + kernel->count, stack->truncated);
    series->tracked.joined = stack->joined;

    /* Those that were run by the part of the stack that is missing. */
    if (stack->truncated && user_count && user[user_count - 1].sp)
        append_interpreted(series, &interpreted, user[user_count - 1].sp);
    for (size_t i = user_count; i-- > 0;) {
        if (!image_list_has(ours, user[i].code.image))
            append(series, (struct series_frame){user[i].code});
        else if (!i)
            append(series, (struct series_frame){.interpreted = &overhead});
        if (user[i].sp)
            append_interpreted(series, &interpreted, user[i].sp);
    }
    append_interpreted(series, &interpreted, 0);
    for (size_t i = kernel->count; i-- > 0;)
        append(series, (struct series_frame){kernel->items[i].code});
    series->tracked.queued_frames =
        MIN(series->tracked.queued_frames, series->tracked.frames.count);
}
