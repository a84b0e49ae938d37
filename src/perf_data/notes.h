/* Explains what is missing from the profile of a `perf.data` file because of how perf recorded it.
 * Zeroed evidence is empty. */
#ifndef FLAME_PERF_DATA_NOTES_H
#define FLAME_PERF_DATA_NOTES_H

#include "perf/record.h"
#include "profile/profile.h"

struct perf_evidence {
    uint64_t samples;
    uint64_t copy_size;   /* how much of a stack perf copied */
    uint64_t full_chains; /* samples whose call chain reached its limit */
    bool has_branch_calls, has_unknown_vdso;
    /* The inodes of the files that have no build ID, by the profile's id of the path. */
    ARRAY(uint64_t) inodes;
};

void perf_evidence_deinit(struct perf_evidence *evidence);

void perf_evidence_add_sample(struct perf_evidence *evidence,
                              const struct perf_event_attr *attributes,
                              const struct sample *sample);
void perf_evidence_add_mapping(struct perf_evidence *evidence, struct profile *profile,
                               const struct map_event *map);

/* Adds notes to the finished profile, and logs them. */
void perf_evidence_explain(const struct perf_evidence *evidence, struct profile *profile);

#endif
