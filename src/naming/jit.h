/* The part of a namer that names generated code, from each process's perf map. A JIT module's
 * `identity` is the pid of the process that mapped the memory. */
#ifndef FLAME_NAMING_JIT_H
#define FLAME_NAMING_JIT_H

#include "base/id_map.h"
#include "profile/profile.h"
#include "runtime/advice.h"
#include "symbol/perf_map_file.h"

struct jit_namer {
    struct profile *profile;
    bool live;
    uint64_t start_time;                  /* CLOCK_REALTIME */
    struct id_map maps;                   /* by pid */
    struct id_map without_frame_pointers; /* a set of pids */
    struct perf_map_pool pool;
    struct runtime_setup setup;
};

void jit_namer_init(struct jit_namer *namer, struct profile *profile, bool live,
                    const struct runtime_setup *setup);
void jit_namer_deinit(struct jit_namer *namer);

/* Names the location at once if it can, since its address may hold other code later. */
location_id jit_namer_locate(struct jit_namer *namer, uint32_t pid, module_id module,
                             uint64_t runtime_address);

/* Names what is left, as the JVM writes its map only when it exits, and notes missing flags. */
void jit_namer_finish(struct jit_namer *namer);

/* Names locations from a last reading of `map`, which cannot be used afterwards. Each range
 * starts at a location's address and has its id as the value. Returns how many names the bounds on
 * perf maps cost. */
size_t profile_name_from_perf_map(struct profile *profile, struct perf_map_file *map,
                                  struct range_map *locations);
/* Does nothing for 0. */
void profile_note_lost_jit_names(struct profile *profile, size_t count);

#endif
