/* Adds one profile to another. */
#ifndef FLAME_PROFILE_MERGE_H
#define FLAME_PROFILE_MERGE_H

#include "profile/profile.h"

/* Adds the samples, facts and notes of `from` to `into`, which may be empty. Profiles whose sample
 * types differ are refused, with `into` unchanged; the caller adds the files' names to the message.
 *
 * On the timeline `from` follows `into`; if either has samples but no timeline, the result has
 * none. Of two peaks the larger is kept. Raw events are not merged, so unwind them first. */
struct error *profile_merge(struct profile *into, const struct profile *from);

#endif
