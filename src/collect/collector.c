#include "collect/collector.h"

static thread_id intern_thread(struct profile *profile, const struct lane *lane)
{
    const struct thread thread = {
        .pid = lane->pid,
        .tid = lane->tid,
        .name = profile_string(profile, lane->name ?: MARKER_UNKNOWN),
        .executable = profile_string(profile, lane->executable),
        .command = profile_string(profile, lane->command),
    };
    return profile_thread(profile, &thread);
}

static void add_sample(const struct collector *collector, const struct batch_sample *sample,
                       const struct code_address *frames)
{
    struct profile *profile = collector->profile;
    struct lane *lane = sample->lane;
    size_t interned = sample->kept_frames;
    if (!lane->thread || lane->generation != profile->generation) {
        lane->thread = intern_thread(profile, lane);
        lane->generation = profile->generation;
        interned = 0;
    }
    lane->path.count = sample->kept_frames;
    for (size_t i = 0; i < sample->new_frames; i++)
        array_push(&lane->path, {frames[i]});

    /* Generated code may have been replaced at the same address. */
    const struct image *last = interned ? lane->path.items[interned - 1].code.image : NULL;
    if (last && last->kind == IMAGE_JIT)
        interned--;

    stack_id stack = 0;
    if (interned)
        stack = lane->path.items[interned - 1].stack;
    else if (sample->truncated)
        stack = profile_stack(profile, 0, profile_marker(profile, MARKER_TRUNCATED));
    for (size_t i = interned; i < lane->path.count; i++) {
        struct lane_step *step = &lane->path.items[i];
        location_id location =
            namer_locate(collector->namer, lane->pid, step->code.image, step->code.address);
        stack = step->stack = profile_stack(profile, stack, location);
    }
    const struct row row = {sample->metric, lane->thread, stack, 0, sample->count, sample->total};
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
        if (batch->tallies[fact])
            profile_set_fact(profile, fact, profile->facts[fact].value + batch->tallies[fact]);
    array_for_each (note, &batch->notes)
        profile_add_note(profile, *note);
    buffer_append(&profile->raw_events, batch->raw_events.data, batch->raw_events.size);
    batch_clear(batch);
}
