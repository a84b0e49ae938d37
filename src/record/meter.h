/* Measures the whole of a run, in the recorder. CPU time and peak memory are the kernel's sums. A
 * thread takes a census of the processes now and then, to tell why they did not run. */
#ifndef FLAME_RECORD_METER_H
#define FLAME_RECORD_METER_H

#include <sys/resource.h>

#include "record/control.h"

struct meter;

/* Call it just before the command is let go. `tracer` is the sampler's, or 0. */
struct meter *meter_start(const struct record_options *options, const struct control *control,
                          pid_t tracer);

/* `ended` is the usage of the command, which is not yet reaped, or null if it still runs. Only the
 * sampler knows the CPU time of processes that it attached to: that is `attached_cpu`. */
struct usage meter_finish(struct meter *meter, uint64_t end_time, const struct rusage *ended,
                          uint64_t attached_cpu);

/* Accepts null. */
void meter_destroy(struct meter *meter);

#endif
