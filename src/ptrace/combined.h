/* Two samplers as one. The kernel samples everything, but a thread that runs an interpreter is
 * traced, and for that time its stops take the place of the kernel's samples. Both have one rate,
 * so a sample weighs the same, and is as good a witness, whichever took it. */
#ifndef FLAME_PTRACE_COMBINED_H
#define FLAME_PTRACE_COMBINED_H

#include "sample/interpreter.h"
#include "sample/sampler.h"

typedef struct error *sampler_start_function(const struct sampler_options *options, pid_t command,
                                             struct sampler **sampler);

/* The options ask for one clock. It takes over the interpreter, even when it fails. */
struct error *combined_sampler_start(sampler_start_function *start_kernel_sampler,
                                     const struct sampler_options *options,
                                     struct interpreter *interpreter, pid_t command,
                                     struct sampler **sampler);

#endif
