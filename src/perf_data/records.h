/* Cuts the bytes of a `perf.data` file into records, unpacks the compressed ones, and hands each to
 * the header or to the events. */
#ifndef FLAME_PERF_DATA_RECORDS_H
#define FLAME_PERF_DATA_RECORDS_H

#include "perf_data/events.h"

/* A run of records that arrives in pieces of any size. */
struct record_stream {
    struct buffer partial; /* the beginning of a record */
    uint64_t skip;         /* bytes of a payload that follows its record */
};

struct perf_records {
    struct perf_header header;
    struct perf_file_events events;
    uint64_t offset; /* in the file, of the record being read */
    bool is_cut;

    struct record_stream outer, unpacked;
    struct ZSTD_DCtx_s *decompressor;
    uint64_t skipped, first_skipped_offset;
};

/* `records` must not move afterwards. */
void perf_records_init(struct perf_records *records, const struct read_options *options,
                       struct profile *profile);
void perf_records_deinit(struct perf_records *records);

struct error *perf_records_feed(struct perf_records *records, const void *bytes, size_t size);

/* Completes the profile, and warns of what had to be left out. */
struct error *perf_records_finish(struct perf_records *records, const char *name);

#endif
