/* The permission ladder: perf events where they are allowed, and otherwise ptrace. */
#ifndef FLAME_RECORD_LADDER_H
#define FLAME_RECORD_LADDER_H

#include "sample/sampler.h"

/* `command` is our child, which waits to exec until this returns, or 0 when there is none. The
 * options must outlive the sampler. */
struct error *ladder_start_sampler(const struct sampler_options *options, pid_t command,
                                   struct sampler **sampler);

#endif
