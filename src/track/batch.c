#include "track/batch.h"

static void lane_destroy(struct lane *lane)
{
    free(lane->name);
    free(lane->executable);
    free(lane->command);
    free(lane->path.items);
    free(lane);
}

void batch_clear(struct batch *batch)
{
    array_for_each (lane, &batch->ended_lanes)
        lane_destroy(*lane);
    array_for_each (note, &batch->notes)
        free(*note);
    batch->samples.count = batch->frames.count = 0;
    batch->ended_lanes.count = batch->notes.count = 0;
    batch->raw_events.size = 0;
    memset(batch->tallies, 0, sizeof batch->tallies);
}

void batch_deinit(struct batch *batch)
{
    batch_clear(batch);
    free(batch->samples.items);
    free(batch->frames.items);
    free(batch->ended_lanes.items);
    free(batch->notes.items);
    buffer_deinit(&batch->raw_events);
}

size_t batch_size(const struct batch *batch)
{
    return batch->samples.count * sizeof(struct batch_sample) +
           batch->frames.count * sizeof(struct code_address) +
           batch->ended_lanes.count * sizeof(struct lane) + batch->raw_events.size;
}

void batch_note(struct batch *batch, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *note = xvasprintf(format, arguments);
    va_end(arguments);
    array_for_each (known, &batch->notes)
        if (!strcmp(*known, note))
            return;
    array_push(&batch->notes, TAKE(note));
}
