/* One thread's latest readings of its live stack, and what they prove about its cut samples.
 *
 * A reading is made some time after a sample, so it may show another call's outer frames, and bytes
 * of calls that have returned. It is believed only when the next sample bears it out. It completes
 * a sample all of whose frames it holds, or one that lies within a steady run of equal readings. */
#ifndef FLAME_UNWIND_READINGS_H
#define FLAME_UNWIND_READINGS_H

#include "unwind/joiner.h"

enum { MOST_READINGS = 32 };

/* When something was seen. */
struct occasion {
    uint64_t time;
    uint64_t
        visit; /* goes up whenever the thread is seen with a whole stack, or samples are lost */
};

enum reading_proof {
    READING_UNPROVEN,
    READING_OUTER_FRAMES, /* the thread was still down there afterwards */
    READING_ALL_FRAMES,   /* and in the same calls, from the leaf to the root */
};

struct reading {
    struct occasion occasion;
    frame_array frames; /* the sample's that were still in place, then their callers to the root */
    bool has_leaf;      /* all of the sample's were */
    bool is_repeat;     /* of the reading before it, so comparing it again can be spared */
    enum reading_proof proof;
};

/* Zeroed, it is empty. */
struct readings {
    ARRAY(struct reading) list; /* oldest first */
    size_t frame_count;         /* of them all */
};

void readings_deinit(struct readings *readings);

/* Takes over the frames. */
void readings_add(struct readings *readings, const struct reading *reading);
void readings_drop_oldest(struct readings *readings);

/* Proves or drops the newest reading, if `sample` is the first one after it. */
void readings_check(struct readings *readings, const frame_array *sample, struct occasion occasion);

/* Extends `cut` to the root and returns true, or leaves it alone. */
bool readings_complete(const struct readings *readings, frame_array *cut, struct occasion occasion);

#endif
