#include "collect/collector.h"

static thread_id intern_thread(struct profile *profile, const struct sample_series *series)
{
    const struct thread thread = {
        .pid = series->pid,
        .tid = series->tid,
        .name = profile_string(profile, series->name ?: MARKER_UNKNOWN),
        .executable = profile_string(profile, series->executable),
        .command = profile_string(profile, series->command),
    };
    return profile_thread(profile, &thread);
}

/* Its source file stands for a module, so that it is the user's code or a library like any other.
 */
static location_id locate_interpreted(struct profile *profile,
                                      const struct interpreted_frame *frame)
{
    const struct function function = {
        .name = profile_string(profile, frame->name),
        .file = profile_string(profile, frame->file),
        .start_line = frame->start_line,
    };
    const struct module module = {
        .path = function.file,
        .kind = frame->is_library ? MODULE_LIBRARY : MODULE_PROGRAM,
        .flags = MODULE_HAS_SYMBOLS | MODULE_HAS_LINES,
    };
    const struct frame call = {profile_function(profile, &function), frame->line};
    module_id module_of_file = profile_module(profile, &module);
    return profile_location(profile, module_of_file, 0, profile_frame(profile, &call));
}

static location_id locate(const struct collector *collector, uint32_t pid,
                          const struct series_frame *frame)
{
    if (frame->interpreted)
        return locate_interpreted(collector->profile, frame->interpreted);
    return namer_locate(collector->namer, pid, frame->code.image, frame->code.address);
}

static void add_sample(const struct collector *collector, const struct batch_sample *sample,
                       const struct series_frame *new_frames)
{
    struct profile *profile = collector->profile;
    struct sample_series *series = sample->series;
    size_t interned = sample->kept_frames;
    if (!series->collected.thread || series->collected.generation != profile->generation) {
        series->collected.thread = intern_thread(profile, series);
        series->collected.generation = profile->generation;
        interned = 0;
    }
    series->collected.frames.count = sample->kept_frames;
    for (size_t i = 0; i < sample->new_frames; i++)
        array_push(&series->collected.frames, {new_frames[i]});
    struct collected_frame *frames = series->collected.frames.items;

    /* Generated code may have been replaced at the same address. */
    const struct image *last = interned ? frames[interned - 1].frame.code.image : NULL;
    if (last && last->kind == IMAGE_JIT)
        interned--;

    stack_id stack = 0;
    if (interned)
        stack = frames[interned - 1].stack;
    else if (sample->truncated)
        stack = profile_stack(profile, 0, profile_marker(profile, MARKER_TRUNCATED));
    for (size_t i = interned; i < series->collected.frames.count; i++) {
        location_id location = locate(collector, series->pid, &frames[i].frame);
        stack = frames[i].stack = profile_stack(profile, stack, location);
    }
    const struct row row = {sample->metric, series->collected.thread, stack, 0, sample->count,
                            sample->total};
    profile_add_at(profile, &row, sample->time - MIN(sample->time, collector->start_time));
}

void collector_add(const struct collector *collector, struct batch *batch)
{
    struct profile *profile = collector->profile;
    size_t next_frame = 0;
    array_for_each (sample, &batch->samples) {
        add_sample(collector, sample, sample->new_frames ? &batch->frames.items[next_frame] : NULL);
        next_frame += sample->new_frames;
        if (collector->writer)
            stream_writer_bound_memory(collector->writer, profile);
    }
    for (enum fact_id fact = 0; fact < FACT_COUNT; fact++)
        if (batch->counters[fact])
            profile_set_fact(profile, fact, profile->facts[fact].value + batch->counters[fact]);
    array_for_each (note, &batch->notes)
        profile_add_note(profile, *note);
    buffer_append(&profile->raw_events, batch->raw_events.data, batch->raw_events.size);
    batch_clear(batch);
}
