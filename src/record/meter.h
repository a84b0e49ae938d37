/* Measures the whole of a run, in the recorder. */
#ifndef FLAME_RECORD_METER_H
#define FLAME_RECORD_METER_H

#include <sys/resource.h>

#include "record/control.h"

struct meter;

/* Call it just before the command is let go. With `is_traced`, the ptrace sampler stops threads. */
struct meter *meter_start(const struct record_options *options, const struct control *control,
                          bool is_traced);

/* `ended` is the usage of the command, which is not yet reaped, or null if it still runs. */
struct usage meter_finish(struct meter *meter, uint64_t end_time, const struct rusage *ended);

/* Accepts null. */
void meter_destroy(struct meter *meter);

#endif
