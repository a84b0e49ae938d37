/* A run's results travel inside its profile, as the fact FACT_RESULTS. So whatever keeps or sends a
 * recording, as baselines and bundles do, has them too. docs/file-format.md gives the form. */
#ifndef FLAME_RESULTS_STORED_H
#define FLAME_RESULTS_STORED_H

#include "profile/profile.h"
#include "results/results.h"

/* Of more than three repeats, it keeps the median and the quartiles. */
void results_store(const struct results *results, struct profile *profile);

/* Adds those of the profile, if it has any. The profile need not be trusted. */
struct error *results_of_profile(const struct profile *profile, struct results *results);

/* Adds those of `from` to those of `into`, as for the shards of one suite. */
struct error *results_join(struct profile *into, const struct profile *from);

/* Stores what results_read_since() finds in a `.flame` file, which stays within `max_size`. */
struct error *results_add_to_recording(const char *results_path, uint64_t moment,
                                       const char *recording, uint64_t max_size);

#endif
