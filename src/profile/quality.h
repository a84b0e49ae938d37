/* How far a profile can be trusted. Every place that shows a result shows this with it. */
#ifndef FLAME_PROFILE_QUALITY_H
#define FLAME_PROFILE_QUALITY_H

#include "profile/profile.h"

/* Counts of what the profile shows by default; unknown where the input cannot tell. */
struct quality {
    struct fact samples;
    struct fact waits; /* off-CPU samples, which are not among `samples` */

    /* These count samples and waits alike. */
    struct fact lost, truncated, joined;
    struct fact unsymbolized; /* the leaf has no name */
    struct fact coarsened;    /* folded into [other] */
    struct fact filtered;     /* removed on request, and not among `samples` */

    /* Where the profile shows wall time: all of it, and the part that is cut. */
    uint64_t wall_time, truncated_wall_time;
};

struct quality profile_quality(const struct profile *profile);

/* One line: "3,012 samples, 85 waits, 2 cut, 40 joined, 11 unnamed". Counts of zero are left out.
 */
void quality_describe(const struct profile *profile, struct buffer *out);

/* Calls `report` with one sentence, remedy included, for each thing that makes this profile poor:
 * the profile's own notes first, then few samples, losses, missing debug information, a command
 * that mostly waited. The sentences are plain text. */
void quality_advise(const struct profile *profile,
                    void (*report)(void *context, const char *advice), void *context);

#endif
