#include "record/meter.h"

#include "base/clock.h"
#include "record/launch.h"

struct meter {
    const struct control *control;
    uint64_t start_time;
};

struct meter *meter_start(const struct record_options *options, const struct control *control,
                          bool is_traced)
{
    struct meter *meter = xmalloc(sizeof *meter);
    *meter = (struct meter){control, clock_now()};
    return meter;
}

struct usage meter_finish(struct meter *meter, uint64_t end_time, const struct rusage *ended)
{
    const struct control *control = meter->control;
    struct usage usage = {.elapsed = end_time - meter->start_time};
    if (ended) {
        usage.cpu = rusage_cpu(ended) - control->launch_cpu + control->orphans_cpu;
        usage.peak_memory = MAX(rusage_peak_memory(ended), control->orphans_peak_memory);
    }
    return usage;
}

void meter_destroy(struct meter *meter)
{
    free(meter);
}
