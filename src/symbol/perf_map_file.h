/* One process's perf map, /tmp/perf-PID.map, followed as it grows. The maps of a pool share one
 * budget of memory. Past it, the map that was used least recently drops the entries that it has
 * read so far. What it then cannot name is looked for once more, by perf_map_file_read_for(). */
#ifndef FLAME_SYMBOL_PERF_MAP_FILE_H
#define FLAME_SYMBOL_PERF_MAP_FILE_H

#include <sys/queue.h>

#include "base/budget.h"
#include "symbol/range_map.h"
#include "symbol/source_frame.h"

/* A larger file would take too long to read, and gives no names. */
#define LARGEST_PERF_MAP MEBIBYTES(256)

struct perf_map_file;

/* It must not move, and must outlive its files. */
struct perf_map_pool {
    struct budget budget;
    TAILQ_HEAD(, perf_map_file) holders; /* least recently used first */
};

void perf_map_pool_init(struct perf_map_pool *pool, uint64_t limit);

/* For a process of a live recording that began at `recording_start` (CLOCK_REALTIME). Call it while
 * the process runs: then the map is found in its own mount and pid namespaces, even after its exit.
 * A map that an earlier process with the same pid left behind is ignored. */
struct perf_map_file *perf_map_file_of_process(struct perf_map_pool *pool, uint32_t pid,
                                               uint64_t recording_start);
/* For samples from the past. */
struct perf_map_file *perf_map_file_in(struct perf_map_pool *pool, const char *directory,
                                       uint32_t pid);
void perf_map_file_destroy(struct perf_map_file *file);

/* The name of the code that is at an address now, or null. Valid until the pool is next used. */
const struct source_frame *perf_map_file_find(struct perf_map_file *file, uint64_t runtime_address);

/* Reads the file for the last time, and keeps only what it says of these addresses: the starts of
 * sorted ranges, borrowed for as long as names are asked for. They may be from any time in the
 * process's life, so one that has had several names has none. */
void perf_map_file_read_for(struct perf_map_file *file, const struct range_map *addresses);

/* For such an address that got no name: whether one of the bounds is to blame. */
bool perf_map_file_lost_name(const struct perf_map_file *file, uint64_t runtime_address);

#endif
