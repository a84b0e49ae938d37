/* Reads `perf.data`, in file or pipe mode. Stacks come from the file's call chains or, where it has
 * stack copies, from our own unwinder; names come from the binaries that are provably the same. */
#ifndef FLAME_PERF_DATA_READER_H
#define FLAME_PERF_DATA_READER_H

#include "format/read_options.h"
#include "format/source.h"

bool perf_data_recognise(const void *head, size_t size);

struct error *perf_data_read(struct source *source, const struct read_options *options,
                             struct profile *profile);

#endif
