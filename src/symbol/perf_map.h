/* The names that a JIT compiler lists for its code, in the text of a perf map: one "START SIZE
 * name" a line, in hexadecimal. The text comes in pieces, as the runtime writes it. A zeroed map is
 * empty. */
#ifndef FLAME_SYMBOL_PERF_MAP_H
#define FLAME_SYMBOL_PERF_MAP_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/id_map.h"
#include "symbol/range_map.h"
#include "symbol/source_frame.h"

struct perf_map {
    struct id_map blocks; /* from a block of addresses to the entries that touch it */
    struct arena arena;
    struct buffer unfinished_line;
    /* Borrowed and sorted. If set, only entries that hold the start of one of these are added. */
    const struct range_map *wanted;
};

/* A runtime frees code and uses its addresses again, and the map does not say when. */
enum reused_address {
    REUSED_TAKE_LATEST, /* right for a sample as fresh as the text */
    REUSED_TAKE_NONE,
};

/* Leaves it empty. */
void perf_map_deinit(struct perf_map *map);
/* Frees the entries. The text can go on where it stopped. */
void perf_map_drop_entries(struct perf_map *map);
/* In bytes. */
uint64_t perf_map_memory(const struct perf_map *map);

/* Skips lines that are not entries. A line counts once its end has come. */
void perf_map_add_text(struct perf_map *map, const char *text, size_t size);

/* Null where there is no name. Valid until the map next changes. */
const struct source_frame *perf_map_find(const struct perf_map *map, uint64_t runtime_address,
                                         enum reused_address reused);

#endif
