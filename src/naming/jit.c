#include "naming/jit.h"

#include "base/clock.h"
#include "naming/frames.h"
#include "runtime/advice.h"
#include "symbol/perf_map_file.h"

static void for_each_map(struct jit_namer *namer, void (*action)(struct perf_map_file *file))
{
    for (size_t i = 0; i < namer->maps.capacity; i++)
        if (namer->maps.slots[i].value)
            action(namer->maps.slots[i].value);
}

void jit_namer_init(struct jit_namer *namer, struct profile *profile, bool live)
{
    *namer = (struct jit_namer){profile, live, clock_read(CLOCK_REALTIME)};
}

void jit_namer_deinit(struct jit_namer *namer)
{
    for_each_map(namer, perf_map_file_destroy);
    id_map_deinit(&namer->maps);
    id_map_deinit(&namer->without_frame_pointers);
}

static frame_id find_frame(struct jit_namer *namer, uint32_t pid, uint64_t runtime_address)
{
    struct perf_map_file *map = id_map_get(&namer->maps, pid);
    if (!map) {
        map = namer->live ? perf_map_file_of_process(pid, namer->start_time)
                          : perf_map_file_in("/tmp", pid);
        id_map_put(&namer->maps, pid, map);
        if (namer->live && process_lacks_java_frame_pointers(pid))
            id_map_put(&namer->without_frame_pointers, pid, map);
    }
    return profile_source_frame(namer->profile, perf_map_file_find(map, runtime_address));
}

static uint32_t owner_of(const struct jit_namer *namer, module_id module)
{
    return (uint32_t)namer->profile->modules.items[module].identity;
}

location_id jit_namer_locate(struct jit_namer *namer, uint32_t pid, module_id module,
                             uint64_t runtime_address)
{
    /* A forked child lists what it generates itself, but not what it inherited. */
    frame_id frame = find_frame(namer, pid, runtime_address);
    if (!frame && pid != owner_of(namer, module))
        frame = find_frame(namer, owner_of(namer, module), runtime_address);
    return profile_location(namer->profile, module, runtime_address, frame);
}

void jit_namer_trim(struct jit_namer *namer)
{
    for_each_map(namer, perf_map_file_trim);
}

void jit_namer_finish(struct jit_namer *namer)
{
    struct profile *profile = namer->profile;
    for_each_map(namer, perf_map_file_stop_following);
    for (location_id id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        if (!location->looked_up && profile->modules.items[location->module].kind == MODULE_JIT)
            profile_settle_location(
                profile, id,
                find_frame(namer, owner_of(namer, location->module), location->address));
    }
    profile_add_runtime_notes(profile, &namer->without_frame_pointers);
}
