#include "naming/jit.h"

#include "base/clock.h"
#include "base/units.h"
#include "naming/frames.h"
#include "symbol/jit_name.h"

void jit_namer_init(struct jit_namer *namer, struct profile *profile, bool live,
                    const struct runtime_setup *setup)
{
    *namer = (struct jit_namer){profile, live, clock_read(CLOCK_REALTIME), .setup = *setup};
    perf_map_pool_init(&namer->pool, PERF_MAPS_BUDGET);
}

void jit_namer_deinit(struct jit_namer *namer)
{
    for (size_t i = 0; i < namer->maps.capacity; i++)
        perf_map_file_destroy(namer->maps.slots[i].value);
    id_map_deinit(&namer->maps);
    id_map_deinit(&namer->without_frame_pointers);
}

static struct perf_map_file *map_of(struct jit_namer *namer, uint32_t pid)
{
    struct perf_map_file *map = id_map_get(&namer->maps, pid);
    if (!map) {
        map = namer->live ? perf_map_file_of_process(&namer->pool, pid, namer->start_time)
                          : perf_map_file_in(&namer->pool, "/tmp", pid);
        id_map_put(&namer->maps, pid, map);
        if (namer->live && process_lacks_java_frame_pointers(pid))
            id_map_put(&namer->without_frame_pointers, pid, namer);
    }
    return map;
}

/* 0 for null. */
static frame_id add_frames(struct profile *profile, const struct source_frame *found)
{
    if (!found || !strchr(found->name, JIT_INLINE_SEPARATOR[0]))
        return profile_source_frame(profile, found, 0);
    AUTO_FREE char *names = xstrdup(found->name);
    frame_id frame = 0;
    for (char *rest = names, *name; (name = strsep(&rest, JIT_INLINE_SEPARATOR));)
        frame = profile_source_frame(profile, &(struct source_frame){name}, frame);
    return frame;
}

static frame_id find_frame(struct jit_namer *namer, uint32_t pid, uint64_t runtime_address)
{
    return add_frames(namer->profile, perf_map_file_find(map_of(namer, pid), runtime_address));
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

size_t profile_name_from_perf_map(struct profile *profile, struct perf_map_file *map,
                                  struct range_map *locations)
{
    range_map_sort(locations);
    perf_map_file_read_for(map, locations);
    size_t lost = 0;
    array_for_each (location, locations) {
        const struct source_frame *found = perf_map_file_find(map, location->start);
        profile_set_location_frame(profile, (location_id)location->value,
                                   add_frames(profile, found));
        if (found || !perf_map_file_lost_name(map, location->start))
            continue;
        lost++;
        /* There was a map, so no advice should ask for one. */
        module_id module = profile->locations.items[location->value].module;
        profile->modules.items[module].flags |= MODULE_HAS_SYMBOLS;
    }
    return lost;
}

void profile_note_lost_jit_names(struct profile *profile, size_t count)
{
    if (!count)
        return;
    AUTO_FREE char *note = xasprintf(
        "Generated code has no name at %s of its addresses, because the runtime's perf maps were "
        "too large: a file may have %s, and all maps %s of memory. Record a shorter run.",
        format_count(count).text, format_bytes(LARGEST_PERF_MAP).text,
        format_bytes(PERF_MAPS_BUDGET).text);
    profile_add_note(profile, note);
}

void jit_namer_finish(struct jit_namer *namer)
{
    struct profile *profile = namer->profile;
    AUTO_FREE struct range_map *unnamed = xcalloc(profile->modules.count, sizeof *unnamed);
    for (location_id id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        if (!location->looked_up && profile->modules.items[location->module].kind == MODULE_JIT)
            range_map_add(&unnamed[location->module], location->address, location->address + 1, id);
    }
    size_t lost = 0;
    for (module_id id = 0; id < profile->modules.count; id++) {
        if (!unnamed[id].count)
            continue;
        uint32_t pid = owner_of(namer, id);
        lost += profile_name_from_perf_map(profile, map_of(namer, pid), &unnamed[id]);
        perf_map_file_destroy(id_map_remove(&namer->maps, pid));
        range_map_deinit(&unnamed[id]);
    }
    profile_note_lost_jit_names(profile, lost);
    /* The advice would ask for a map, and there was one. */
    if (!lost)
        profile_add_runtime_notes(profile, &namer->setup, &namer->without_frame_pointers);
}
