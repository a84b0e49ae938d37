/* One process's perf map, /tmp/perf-PID.map, followed as it grows. */
#ifndef FLAME_SYMBOL_PERF_MAP_FILE_H
#define FLAME_SYMBOL_PERF_MAP_FILE_H

#include "symbol/source_frame.h"

struct perf_map_file;

/* For a process of a live recording that began at `recording_start` (CLOCK_REALTIME). Call it while
 * the process runs: then the map is found in its own mount and pid namespaces, even after its exit.
 * A map that an earlier process with the same pid left behind is ignored. */
struct perf_map_file *perf_map_file_of_process(uint32_t pid, uint64_t recording_start);
/* For samples from the past. */
struct perf_map_file *perf_map_file_in(const char *directory, uint32_t pid);
void perf_map_file_destroy(struct perf_map_file *file);

/* The name of the code that is at an address now, or null. Valid until the next call. */
const struct source_frame *perf_map_file_find(struct perf_map_file *file, uint64_t runtime_address);

/* From now on the addresses are from any time in the process's life, so one that has had several
 * names has none. */
void perf_map_file_stop_following(struct perf_map_file *file);

/* Frees the names if none was asked for lately. They are read again when one is. */
void perf_map_file_trim(struct perf_map_file *file);

#endif
