/* The sampler and the other sources of one recording, merged into one stream in time order, so that
 * every sample follows the mappings that it needs. Samples leave with the ids of the profile's
 * metrics. It borrows the sources, and belongs to the thread that drains them. */
#ifndef FLAME_RECORD_SOURCES_H
#define FLAME_RECORD_SOURCES_H

#include "profile/profile.h"
#include "sample/sampler.h"
#include "sample/source.h"

struct sources;

/* Adds the sampler's metrics to the profile, and sets what the profile shows by default. */
struct sources *sources_create(struct sampler *sampler, struct profile *profile);
/* Accepts null. */
void sources_destroy(struct sources *sources);

/* Adds the source's metrics to the profile. Call it before the first poll. */
void sources_add(struct sources *sources, struct sample_source *source, struct profile *profile);

/* The sampler's operations of the same names, for all sources. A poll returns before `deadline` if
 * a source needs that. */
void sources_poll(struct sources *sources, int wake_fd, uint64_t deadline,
                  const struct event_sink *sink);
struct sampler_usage sources_stop(struct sources *sources, const struct event_sink *sink);

#endif
