/* The stacks of one thread and metric, for as long as the thread keeps its name and program. Each
 * goes into a batch as its difference from the one before, so a deep stack that hardly changes
 * costs little to queue and to intern.
 *
 * The tracker creates a series and ends it with a batch. It is destroyed when that batch has been
 * collected. The collector may be on another thread, so each side has fields of its own. */
#ifndef FLAME_TRACK_SERIES_H
#define FLAME_TRACK_SERIES_H

#include "profile/profile.h"
#include "stacks/stacks.h"
#include "track/interpreted_frames.h"

/* A machine address, or else a frame of an interpreter. */
struct series_frame {
    struct code_address code;
    const struct interpreted_frame *interpreted; /* null for an address */
};

struct collected_frame {
    struct series_frame frame;
    stack_id stack; /* from the root up to and including this frame */
};

struct sample_series {
    /* These never change. */
    uint32_t pid, tid;
    char *name, *executable, *command;
    metric_id metric;

    struct {
        ARRAY(struct series_frame) frames; /* the last stack, root first */
        size_t queued_frames;              /* how many of those the collector has been given */
        bool truncated, joined;
        enum fact_id truncation_cause; /* the fact that counts it; FACT_COUNT if it is unknown */
        unsigned thinning_run;
        struct interpreted_frame_set *interpreted; /* null until it has such a frame */
    } tracked;

    struct {
        ARRAY(struct collected_frame) frames; /* the last stack, root first */
        thread_id thread;                     /* 0 until it is interned */
        uint32_t generation;                  /* of the profile, when the ids were taken */
    } collected;
};

struct task;

/* For a series whose stacks are not those of the samples that the profile counts. */
#define SERIES_OF_SEVERAL_METRICS UINT32_MAX

/* Code that flame has put into the processes. */
typedef ARRAY(const struct image *) image_list;

static inline bool image_list_has(const image_list *list, const struct image *image)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == image)
            return true;
    return false;
}

struct sample_series *series_create(const struct task *task, metric_id metric);
void series_destroy(struct sample_series *series);

/* A sample's interpreted frames, as the series keeps them, leaf first. The caller frees `items`. */
struct placed_frames {
    struct placed_frame {
        const struct interpreted_frame *frame;
        uint64_t stack_address;
    } * items;
    size_t count;
};
struct placed_frames series_keep_frames(struct sample_series *series, const struct sample *sample);

/* Makes this the last stack, with each interpreted frame below the native frame that runs it. Our
 * own frames are left out, and time that is spent in them gets a frame that says so. */
void series_set_stack(struct sample_series *series, const struct built_stack *stack,
                      struct placed_frames interpreted, const image_list *ours);
/* The same for addresses, root first. */
void series_set_frames(struct sample_series *series, const struct code_address *frames,
                       size_t depth, bool truncated);

#endif
