#include "track/batch.h"

void batch_clear(struct batch *batch)
{
    array_for_each (series, &batch->ended_series)
        series_destroy(*series);
    array_for_each (note, &batch->notes)
        free(*note);
    batch->samples.count = batch->frames.count = 0;
    batch->ended_series.count = batch->notes.count = 0;
    batch->raw_events.size = 0;
    memset(batch->counters, 0, sizeof batch->counters);
}

void batch_deinit(struct batch *batch)
{
    batch_clear(batch);
    free(batch->samples.items);
    free(batch->frames.items);
    free(batch->ended_series.items);
    free(batch->notes.items);
    buffer_deinit(&batch->raw_events);
}

size_t batch_size(const struct batch *batch)
{
    return batch->samples.count * sizeof(struct batch_sample) +
           batch->frames.count * sizeof(struct series_frame) +
           batch->ended_series.count * sizeof(struct sample_series) + batch->raw_events.size;
}

static void count_stack(struct batch *batch, const struct sample_series *series, uint32_t samples)
{
    batch->counters[FACT_JOINED] += series->tracked.joined ? samples : 0;
    if (!series->tracked.truncated)
        return;
    batch->counters[FACT_TRUNCATED] += samples;
    if (series->tracked.truncation_cause != FACT_COUNT)
        batch->counters[series->tracked.truncation_cause] += samples;
}

void batch_add_sample(struct batch *batch, struct sample_series *series, uint64_t time,
                      struct sample_value value)
{
    if (!value.count && !value.total)
        return;
    size_t kept = series->tracked.queued_frames;
    size_t depth = series->tracked.frames.count;
    for (size_t i = kept; i < depth; i++)
        array_push(&batch->frames, series->tracked.frames.items[i]);
    series->tracked.queued_frames = depth;
    array_push(&batch->samples,
               {series, time, value.total, value.metric, value.count, (uint32_t)kept,
                (uint32_t)(depth - kept), series->tracked.truncated});
    /* A sample with several values has one stack. */
    if (value.metric == series->metric)
        count_stack(batch, series, value.count);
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
