/* Call chains that perf keeps elsewhere than in the sample's own field, and how long one can be. */
#ifndef FLAME_PERF_DATA_CHAINS_H
#define FLAME_PERF_DATA_CHAINS_H

#include "base/array.h"
#include "perf/record.h"

typedef ARRAY(uint64_t) chain_storage;

/* These two rewrite the sample, whose chain then points into `storage`. */

/* `--call-graph lbr`: the callers are the sample's branch stack. Does nothing for other events. */
void chain_from_branches(const struct perf_event_attr *attributes, struct perf_record *record,
                         chain_storage *storage);
/* `--off-cpu` since perf 6.16: the thread, the time and the chain are in the raw data. False if
 * that is malformed. */
bool chain_from_off_cpu_data(struct perf_record *record, chain_storage *storage);

/* The value for the sample's `full_chain_length`. */
size_t chain_full_length(const struct perf_event_attr *attributes, const struct sample *sample);

#endif
