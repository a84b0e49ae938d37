/* Turns events of the past, from a `perf.data` file or a profile's raw events, into stacks of a
 * profile, on the calling thread. A sample's `metric` is the id of a metric that the caller has
 * added to the profile. */
#ifndef FLAME_REPLAY_REPLAY_H
#define FLAME_REPLAY_REPLAY_H

#include "profile/profile.h"
#include "stacks/stacks.h"

struct replay_options {
    struct stack_options stacks;
    const char *symbol_directory; /* may be null */
    bool foreign_kernel;          /* the samples are not from the running kernel */
    uint64_t start_time;          /* of the timeline; 0 for the time of the first sample */
};

/* Whether a recording is of the kernel that runs now, at the same place in memory. */
bool replay_kernel_is_running(const char *release, uint64_t text_address);

struct replay;

struct replay *replay_create(const struct replay_options *options, struct profile *profile);
/* Adds what is still held, names the locations and frees the replay. Accepts null. */
void replay_finish(struct replay *replay);

/* Events come in time order. */
void replay_deliver(struct replay *replay, const struct event *event);

#endif
