/* The sampler takes page faults in every process. They are worth showing only where the library
 * cannot count calls: in a program that lacks it, or that has an allocator of its own. */
#ifndef FLAME_HEAP_FAULT_FILTER_H
#define FLAME_HEAP_FAULT_FILTER_H

#include "heap/accounts.h"

/* A zeroed one is for a sampler that takes no page faults. */
struct fault_filter {
    bool samples_faults;
    metric_id metric;       /* of those samples */
    uint64_t kept_samples;  /* so far */
    struct id_map programs; /* by pid, from its exec until its exit */
};

void fault_filter_deinit(struct fault_filter *filter);

/* Call it with every event, in order. False for a page fault that is to be dropped. */
bool fault_filter_keeps(struct fault_filter *filter, const struct heap_accounts *accounts,
                        const struct event *event);

#endif
