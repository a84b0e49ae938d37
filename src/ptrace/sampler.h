/* Sampling without perf events or privilege: each running thread is stopped for a moment. Time in
 * the kernel counts under the user code that asked for it. It takes over the process's SIGALRM, so
 * there can be only one. */
#ifndef FLAME_PTRACE_SAMPLER_H
#define FLAME_PTRACE_SAMPLER_H

#include "ptrace/candidates.h"
#include "sample/interpreter.h"
#include "sample/sampler.h"

/* It takes over the interpreter, which may be null, even when it fails. */
struct error *ptrace_sampler_start(const struct sampler_options *options,
                                   struct interpreter *interpreter, pid_t command,
                                   struct sampler **sampler);

uint64_t ptrace_sampler_frequency(const struct sampler_options *options);
void ptrace_sampler_warn_of_limit(const struct sampler_options *options);

/* The same beside a sampler that sees everything. It traces only those of the offered processes
 * that have the interpreter, and reports no names or mappings. EVENT_FORK and EVENT_EXIT say from
 * when and until when it samples a thread. It is drained, not polled. */
struct error *ptrace_sampler_start_selective(const struct sampler_options *options,
                                             struct interpreter *interpreter, pid_t command,
                                             struct sampler **sampler);
void ptrace_sampler_offer(struct sampler *sampler, struct candidate candidate);
/* Delivers what was known by `time`. */
void ptrace_sampler_drain(struct sampler *sampler, uint64_t time, const struct event_sink *sink);

#endif
