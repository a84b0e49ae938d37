/* Chooses and starts a sampler: perf events where they are allowed, and otherwise ptrace. */
#ifndef FLAME_RECORD_SELECT_SAMPLER_H
#define FLAME_RECORD_SELECT_SAMPLER_H

#include "sample/sampler.h"

/* `command` is our child, which waits to exec until this returns, or 0 when there is none. The
 * options must outlive the sampler. */
struct error *select_sampler(const struct sampler_options *options, bool python, pid_t command,
                             struct sampler **sampler);

#endif
