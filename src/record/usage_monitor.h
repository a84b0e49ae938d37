/* Measures the whole of a run, in the recorder. CPU time and peak memory are the kernel's sums. A
 * thread takes a snapshot of the processes now and then, to tell why they did not run. */
#ifndef FLAME_RECORD_USAGE_MONITOR_H
#define FLAME_RECORD_USAGE_MONITOR_H

#include <sys/resource.h>

#include "record/control.h"

struct usage_monitor;

/* Call it just before the command is released. `tracer` is the sampler's, or 0. */
struct usage_monitor *usage_monitor_start(const struct record_options *options,
                                          const struct control *control, pid_t tracer);

/* `ended` is the usage of the command, which is not yet reaped, or null if it still runs. Only the
 * sampler knows the CPU time of processes that it attached to: that is `attached_cpu`. */
struct usage usage_monitor_finish(struct usage_monitor *monitor, uint64_t end_time,
                                  const struct rusage *ended, uint64_t attached_cpu);

/* Accepts null. */
void usage_monitor_destroy(struct usage_monitor *monitor);

#endif
