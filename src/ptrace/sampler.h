/* Sampling without perf events or privilege: each running thread is stopped for a moment. Time in
 * the kernel counts under the user code that asked for it. It takes over the process's SIGALRM, so
 * there can be only one. */
#ifndef FLAME_PTRACE_SAMPLER_H
#define FLAME_PTRACE_SAMPLER_H

#include "sample/sampler.h"

struct error *ptrace_sampler_start(const struct sampler_options *options, pid_t command,
                                   struct sampler **sampler);

#endif
