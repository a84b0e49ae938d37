/* Makes a profile smaller while every metric keeps its exact count and total. Detail goes in this
 * order: time, down to 10 to 20 steps in the run; the ids of light threads and the addresses and
 * lines of light stacks; then the lightest stacks, into [other] under their nearest kept caller.
 * The profile's timeline must hold all of its samples. */
#ifndef FLAME_PROFILE_COARSEN_H
#define FLAME_PROFILE_COARSEN_H

#include "profile/profile.h"

/* How far one profile has been coarsened. It starts zeroed, but for `longest_string`. */
struct coarsening {
    size_t longest_string; /* applies once stacks are touched; 0 sets no limit */
    float least_weight;    /* in samples, of what is kept; 0 while every stack is whole */
    /* Calls, addresses and thread names: how many the last step kept, and how many may be. */
    size_t kept, most_kept;
    uint64_t samples; /* in the profile at that step */
};

/* About how many bytes of memory the records take, raw events aside. */
size_t profile_footprint(const struct profile *profile);

/* Takes one step towards a profile that is `excess` times smaller; measure, and call again.
 * Returns false when nothing is left to give up. */
bool profile_coarsen(struct profile *profile, struct coarsening *coarsening, double excess);

/* For the end of a recording: gives the latest samples the same detail as the rest. */
void profile_coarsen_evenly(struct profile *profile, struct coarsening *coarsening);

/* Rounds the times of the moments from `first` on down to the profile's time step, which becomes at
 * least `finest_step`. If it is coarser, a row's moments within one step become one. */
void profile_round_times(struct profile *profile, size_t first, uint64_t finest_step);

#endif
