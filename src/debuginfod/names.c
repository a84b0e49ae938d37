#include "debuginfod/names.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "debuginfod/client.h"
#include "naming/frames.h"
#include "naming/namer.h"
#include "stream/reader.h"
#include "stream/writer.h"

enum { LEAST_PERCENT_TO_SUGGEST = 20 };

struct sampled_module {
    module_id id;
    uint64_t samples, unnamed_samples; /* as the leaf */
    bool has_addresses;                /* that a binary can name */
};

static int compare_samples(const void *left, const void *right)
{
    const struct sampled_module *a = left;
    const struct sampled_module *b = right;
    return COMPARE(b->samples, a->samples) ?: COMPARE(a->id, b->id);
}

/* All of the profile's, the most sampled first. The caller frees them. */
static struct sampled_module *rank_modules(const struct profile *profile)
{
    struct sampled_module *modules = xcalloc(profile->modules.count, sizeof *modules);
    for (module_id id = 0; id < profile->modules.count; id++)
        modules[id].id = id;
    array_for_each (location, &profile->locations)
        modules[location->module].has_addresses |= !location->stated_frame;
    array_for_each (row, &profile->rows) {
        const struct location *leaf =
            &profile->locations.items[profile->stacks.items[row->stack].location];
        uint64_t count = row->metric == profile->default_metric ? row->count : 0;
        modules[leaf->module].samples += count;
        modules[leaf->module].unnamed_samples += leaf->frame ? 0 : count;
    }
    qsort(modules, profile->modules.count, sizeof *modules, compare_samples);
    return modules;
}

static bool can_gain(const struct profile *profile, const struct module *module,
                     const char *symbol_directory)
{
    const char *path = profile_text(profile, module->path);
    bool wants_lines = naming_depth_for(path, symbol_directory) == NAME_LINES_AND_INLINES;
    return (module->kind == MODULE_PROGRAM || module->kind == MODULE_LIBRARY) && *path != '[' &&
           module->build_id &&
           !(module->flags & (wants_lines ? MODULE_HAS_LINES : MODULE_HAS_SYMBOLS));
}

/* dwz moves what a package's debug files have in common, such as most names, to one more file. */
static void fetch_shared_file(const char *build_id, const char *name)
{
    AUTO_FREE char *path = xasprintf("%s/%s/debuginfo", debuginfod_cache(), build_id);
    AUTO_ELF_FILE file = elf_file_adopt(open_regular_file(path), ELF_COPIED);
    const Elf_Data *link = elf_rawdata(elf_file_section(&file, ".gnu_debugaltlink"), NULL);
    if (!link)
        return;
    /* The section holds a path, and then the build ID. */
    size_t skipped = MIN(strnlen(link->d_buf, link->d_size) + 1, link->d_size);
    AUTO_FREE char *shared =
        build_id_text((const uint8_t *)link->d_buf + skipped, link->d_size - skipped);
    AUTO_FREE char *description = xasprintf("%s's package", name);
    debuginfod_fetch(shared, description);
}

bool debuginfod_name_profile(struct profile *profile, const char *symbol_directory)
{
    AUTO_FREE struct sampled_module *ranked = rank_modules(profile);
    bool has_found = false;
    for (size_t i = 0; i < profile->modules.count && !file_stop_is_pending(); i++) {
        const struct module *module = &profile->modules.items[ranked[i].id];
        const char *build_id = profile_text(profile, module->build_id);
        const char *name = path_base_name(profile_text(profile, module->path));
        if (!ranked[i].has_addresses || !can_gain(profile, module, symbol_directory) ||
            !debuginfod_fetch(build_id, name))
            continue;
        if (naming_depth_for(name, symbol_directory) == NAME_LINES_AND_INLINES)
            fetch_shared_file(build_id, name);
        profile_name_module_from_cache(profile, ranked[i].id, symbol_directory, debuginfod_cache());
        has_found = true;
    }
    debuginfod_report_missing();
    return has_found;
}

static struct error *name_recording(const char *path, const char *symbol_directory,
                                    uint64_t max_size)
{
    AUTO_BUFFER file = {0};
    AUTO_PROFILE profile;
    profile_init(&profile);
    TRY(file_read(path, max_size, &file));
    TRY(stream_decode(file.data, file.size, path, &profile));
    if (profile.raw_events.size || !debuginfod_name_profile(&profile, symbol_directory))
        return NULL;
    struct stream_writer *writer = stream_writer_create(path, max_size);
    struct error *error = stream_writer_finish(writer, &profile);
    stream_writer_destroy(writer);
    return error;
}

void debuginfod_name_recording(const char *path, const char *symbol_directory, uint64_t max_size)
{
    struct error *error = name_recording(path, symbol_directory, max_size);
    if (error)
        log_warning("the recording keeps no names from debuginfod: %s", error->message);
    error_destroy(error);
}

void debuginfod_suggest(const struct profile *profile)
{
    AUTO_FREE struct sampled_module *ranked = rank_modules(profile);
    uint64_t samples = 0;
    const struct sampled_module *worst = ranked;
    for (size_t i = 0; i < profile->modules.count; i++) {
        samples += ranked[i].samples;
        worst = ranked[i].unnamed_samples > worst->unnamed_samples ? &ranked[i] : worst;
    }
    const struct module *module = &profile->modules.items[worst->id];
    const char *path = profile_text(profile, module->path);
    bool is_packaged = module->kind == MODULE_LIBRARY && !text_starts_with(path, "/opt/") &&
                       !text_starts_with(path, "/nix/");
    if (worst->unnamed_samples * 100 > samples * LEAST_PERCENT_TO_SUGGEST && is_packaged &&
        !(module->flags & MODULE_HAS_NOTE) && can_gain(profile, module, NULL) &&
        debuginfod_has_servers())
        log_note("%s is stripped, so its functions go by their addresses; --debuginfod downloads "
                 "their names",
                 path_base_name(path));
}
