/* What is sent to the root copy of flame: the options, and the state that a child would inherit.
 * Both ends are the same program, so structures are sent as they are. */
#ifndef FLAME_RECORD_AS_ROOT_JOB_H
#define FLAME_RECORD_AS_ROOT_JOB_H

#include "base/arena.h"
#include "record/control.h"

bool as_root_send_job(int socket, const struct record_options *options,
                      const struct inherited_signals *signals);

/* Makes this process like the caller's: folder, descriptors, limits, umask and signals. `*socket`
 * moves if its number is needed. The options point into `storage`. */
struct error *as_root_adopt_job(int *socket, struct record_options *options, struct arena *storage);

#endif
