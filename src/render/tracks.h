/* The timeline of a call tree as intervals of time, thread by thread. */
#ifndef FLAME_RENDER_TRACKS_H
#define FLAME_RENDER_TRACKS_H

#include "profile/call_tree.h"

/* One stack, from the profile's moment of the same time. */
struct interval {
    double start, end;
    uint64_t weight;
    uint32_t order; /* in the timeline */
    call_id call;
    thread_id thread;
    bool is_waiting;
};

/* One thread's intervals, in order and without overlap; never empty. */
struct track {
    struct interval *first, *last;
    uint64_t weight;
    uint32_t lane; /* for the caller */
};

struct tracks {
    ARRAY(struct interval) intervals;
    ARRAY(struct track) threads; /* heaviest first */
    double span;
    /* Starts and ends are nanoseconds. Otherwise the timeline is only an order, as in folded text:
     * there is one track, and each interval is as long as it weighs. */
    bool is_timed;
};

#define AUTO_TRACKS AUTO(tracks_deinit) struct tracks

/* Whether the tree has any. */
bool tracks_exist(const struct call_tree *tree);

void tracks_init(struct tracks *tracks, const struct call_tree *tree);
void tracks_deinit(struct tracks *tracks);

#endif
