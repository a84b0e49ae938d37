/* The waits that began before we attached. The kernel samples a thread when it leaves the CPU,
 * which a thread in a deadlock never does again, so these are read from /proc. No thread is
 * stopped. */
#ifndef FLAME_SAMPLE_SLEEPING_THREADS_H
#define FLAME_SAMPLE_SLEEPING_THREADS_H

#include "sample/sampler.h"

/* Delivers an EVENT_WAIT of `metric` for each thread that is blocked now. Its only registers are
 * the stack pointer and the pc. Where even those are hidden, the wait has no stack, and a note
 * says why. The caller must already be watching for the threads to wake. */
void sleeping_threads_sample(const struct sampler_options *options, const pid_list *tids,
                             uint32_t metric, const struct event_sink *sink);

#endif
