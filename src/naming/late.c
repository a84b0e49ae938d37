/* Naming a profile that was read from a file, one module at a time. */
#include "naming/namer.h"

#include "base/clock.h"
#include "base/file.h"
#include "naming/frames.h"
#include "naming/jit.h"
#include "profile/quality.h"
#include "symbol/kallsyms.h"

struct late_namer {
    struct profile *profile;
    const char *symbol_directory;
    struct image_set *images;
    const char *debuginfod_cache;
    bool is_coarsened;
    size_t lost_jit_names;
};

/* One module's locations that want a name. */
struct wanted {
    location_id *items;
    size_t count, capacity;
};

static void name_from_kernel(struct late_namer *namer, const struct module *module,
                             const struct wanted *wanted)
{
    struct profile *profile = namer->profile;
    const char *running = image_set_kernel(namer->images)->build_id;
    if (module->flags & MODULE_RUNTIME_ADDRESSES || !*running ||
        strcmp(running, profile_text(profile, module->build_id)) != 0)
        return;
    struct kallsyms *kallsyms = kallsyms_create(-1);
    array_for_each (id, wanted) {
        const char *name = kallsyms_find_offset(kallsyms, profile->locations.items[*id].address);
        if (name)
            profile_set_location_frame(profile, *id, profile_named_frame(profile, name));
    }
    kallsyms_destroy(kallsyms);
}

/* Nothing ties a map to a recording, so only a map that the user points to is trusted. */
static void name_from_perf_map(struct late_namer *namer, const struct module *module,
                               const struct wanted *wanted)
{
    struct profile *profile = namer->profile;
    if (!namer->symbol_directory)
        return;
    AUTO(range_map_deinit) struct range_map locations = {0};
    array_for_each (id, wanted) {
        uint64_t address = profile->locations.items[*id].address;
        range_map_add(&locations, address, address + 1, *id);
    }
    struct perf_map_pool pool;
    perf_map_pool_init(&pool, PERF_MAPS_BUDGET);
    struct perf_map_file *file =
        perf_map_file_in(&pool, namer->symbol_directory, (uint32_t)module->identity);
    namer->lost_jit_names += profile_name_from_perf_map(profile, file, &locations);
    perf_map_file_destroy(file);
}

static const struct image *open_image(struct late_namer *namer, const struct module *module)
{
    const char *path = profile_text(namer->profile, module->path);
    const char *build_id = profile_text(namer->profile, module->build_id);
    if (*build_id || module->identity || !namer->symbol_directory ||
        module->limit == WHOLE_MODULE_LIMIT)
        return image_set_open_recorded(namer->images, path, build_id, module->identity);
    /* A pprof profile may have no proof to offer. Then the user's choice of folder has to do. */
    AUTO_FREE char *chosen = xasprintf("%s/%s", namer->symbol_directory, path_base_name(path));
    AUTO_FREE char *absolute = realpath(chosen, NULL);
    return image_set_open_mapped(namer->images, &(struct mapped_file){.path = absolute ?: chosen});
}

/* ELF addresses need nothing from the binary, which may be on another machine. */
static const struct image *open_cached_debug_file(struct late_namer *namer,
                                                  const struct module *module)
{
    const char *build_id = profile_text(namer->profile, module->build_id);
    AUTO_FREE char *path = xasprintf("%s/%s/debuginfo", namer->debuginfod_cache, build_id);
    AUTO_FREE char *absolute = realpath(path, NULL);
    return image_set_open_recorded(namer->images, absolute ?: path, build_id, 0);
}

/* False if flame was told to stop first: a large download must not cost a job its outputs. */
static bool name_location(struct late_namer *namer, location_id id, struct symbolizer *symbolizer,
                          uint64_t elf_address, enum naming_depth depth)
{
    if (!namer->debuginfod_cache)
        return profile_symbolize_location(namer->profile, id, symbolizer, elf_address, depth,
                                          NEVER);
    while (!file_stop_is_pending())
        if (profile_symbolize_location(namer->profile, id, symbolizer, elf_address, depth,
                                       clock_now() + NAMING_SLICE))
            return true;
    return false;
}

static void name_from_elf(struct late_namer *namer, const struct module *module,
                          const struct wanted *wanted)
{
    struct profile *profile = namer->profile;
    const char *path = profile_text(profile, module->path);
    const struct image *image = open_image(namer, module);
    if (image->kind != IMAGE_ELF && namer->debuginfod_cache &&
        !(module->flags & MODULE_RUNTIME_ADDRESSES))
        image = open_cached_debug_file(namer, module);
    if (image->kind != IMAGE_ELF)
        return;
    struct symbolizer *symbolizer = symbolizer_create(image);
    enum naming_depth depth = naming_depth_for(path, namer->symbol_directory);
    array_for_each (id, wanted) {
        const struct location *location = &profile->locations.items[*id];
        uint64_t address = location->address;
        if (module->flags & MODULE_RUNTIME_ADDRESSES &&
            !image_address_of_offset(image, address - module->start + module->file_offset,
                                     &address))
            continue;
        /* Coarsening lets a function's start stand for all of it, which is not at that line. */
        bool is_whole_function = namer->is_coarsened && location->offset_plus_one == 1;
        if (!name_location(namer, *id, symbolizer, address,
                           is_whole_function ? NAME_FUNCTIONS : depth))
            break;
    }
    symbolizer_destroy(symbolizer);
}

static void name_module(struct late_namer *namer, const struct module *module,
                        const struct wanted *wanted)
{
    if (module->kind == MODULE_KERNEL)
        name_from_kernel(namer, module, wanted);
    else if (module->kind == MODULE_JIT)
        name_from_perf_map(namer, module, wanted);
    else if (module->path)
        name_from_elf(namer, module, wanted);
}

static bool wants_name(const struct profile *profile, const struct location *location,
                       bool has_new_files)
{
    const struct module *module = &profile->modules.items[location->module];
    if (!location->module || location->stated_frame)
        return false;
    if (!location->frame)
        return has_new_files || !location->looked_up;
    /* A name from a symbol table can gain lines and inlined calls. */
    return has_new_files && !(module->flags & MODULE_HAS_LINES) &&
           (module->kind == MODULE_PROGRAM || module->kind == MODULE_LIBRARY);
}

void profile_name_late(struct profile *profile, const char *symbol_directory)
{
    AUTO_FREE struct wanted *wanted = xcalloc(profile->modules.count, sizeof *wanted);
    for (location_id id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        if (wants_name(profile, location, symbol_directory))
            array_push(&wanted[location->module], id);
    }
    const struct image_options options = {.symbol_directory = symbol_directory};
    struct late_namer namer = {profile, symbol_directory, image_set_create(&options)};
    namer.is_coarsened = symbol_directory && profile_quality(profile).coarsened.value;
    for (module_id id = 0; id < profile->modules.count; id++) {
        if (wanted[id].count)
            name_module(&namer, &profile->modules.items[id], &wanted[id]);
        free(wanted[id].items);
    }
    profile_note_lost_jit_names(profile, namer.lost_jit_names);
    image_set_destroy(namer.images);
}

void profile_name_module_from_cache(struct profile *profile, module_id module,
                                    const char *symbol_directory, const char *cache)
{
    AUTO_FREE struct wanted wanted = {0};
    for (location_id id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        if (location->module == module && wants_name(profile, location, true))
            array_push(&wanted, id);
    }
    const struct image_options options = {false, symbol_directory, cache};
    struct late_namer namer = {profile, symbol_directory, image_set_create(&options), cache};
    namer.is_coarsened = profile_quality(profile).coarsened.value;
    name_from_elf(&namer, &profile->modules.items[module], &wanted);
    image_set_destroy(namer.images);
}
