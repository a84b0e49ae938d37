/* Finished stacks on their way from the tracker to the collector, which may be on another thread.
 */
#ifndef FLAME_TRACK_BATCH_H
#define FLAME_TRACK_BATCH_H

#include "track/series.h"

struct batch_sample {
    struct sample_series *series;
    uint64_t time, total;
    metric_id metric;
    uint32_t count;
    uint32_t kept_frames; /* of the series' last stack, from the root */
    uint32_t new_frames;  /* the next so many of the batch's frames */
    bool truncated;
};

/* A zeroed batch is empty. */
struct batch {
    ARRAY(struct batch_sample) samples;
    ARRAY(struct series_frame) frames;
    ARRAY(struct sample_series *) ended_series;
    ARRAY(char *) notes;
    struct buffer raw_events;
    uint64_t counters[FACT_COUNT]; /* to add to the profile's facts */
};

/* Empties it, keeping its memory. */
void batch_clear(struct batch *batch);
void batch_deinit(struct batch *batch);

size_t batch_size(const struct batch *batch);

/* Counts a value under the last stack of the series. An empty value adds nothing. */
void batch_add_sample(struct batch *batch, struct sample_series *series, uint64_t time,
                      struct sample_value value);

/* Adds a note for the profile, unless the batch has it already. */
void batch_note(struct batch *batch, const char *format, ...) PRINTF_LIKE(2);

#endif
