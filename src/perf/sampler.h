/* Sampling through perf events: as we are, else through the sudo helper, else user space only. */
#ifndef FLAME_PERF_SAMPLER_H
#define FLAME_PERF_SAMPLER_H

#include "sample/sampler.h"

struct error *perf_sampler_start(const struct sampler_options *options, pid_t command,
                                 struct sampler **sampler);

#endif
