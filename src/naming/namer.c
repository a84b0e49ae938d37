#include "naming/namer.h"

#include "base/clock.h"
#include "base/id_map.h"
#include "base/units.h"
#include "naming/frames.h"
#include "naming/jit.h"
#include "profile/module_kind.h"
#include "python/names.h"
#include "symbol/kallsyms.h"

/* A build runs thousands of programs, and each symbolizer holds tables and a few descriptors. */
enum { MAX_SYMBOLIZERS = 256, DESCRIPTORS_PER_SYMBOLIZER = 16 };

/* Stands for any kernel address that has neither an offset nor a name. */
#define HIDDEN_KERNEL_ADDRESS UINT32_MAX

/* What the namer keeps beside an image. */
struct image_state {
    const struct image *image; /* null until it has a location */
    module_id module;          /* 0 until it has one in this generation */
    struct symbolizer *symbolizer;
    uint64_t last_use;
    bool lost_names; /* because its file was given up */
};

struct namer {
    struct naming_options options;
    struct profile *profile;
    ARRAY(struct image_state) images; /* by the image's index */
    struct kallsyms *kallsyms;        /* null until there is a kernel address */
    struct jit_namer jit;
    size_t spare_symbolizers;
    uint64_t uses;
    uint64_t lost_locations;

    /* These hold for one generation of the profile. */
    uint32_t generation;
    struct id_map module_images;
    location_id first_pending;
};

struct namer *namer_create(const struct naming_options *options, struct profile *profile)
{
    struct namer *namer = xcalloc(1, sizeof *namer);
    namer->options = *options;
    namer->profile = profile;
    jit_namer_init(&namer->jit, profile, options->live, &options->runtimes);
    namer->generation = profile->generation;
    namer->spare_symbolizers =
        (size_t)MAX(1, MIN(sysconf(_SC_OPEN_MAX) / DESCRIPTORS_PER_SYMBOLIZER, MAX_SYMBOLIZERS));
    return namer;
}

void namer_destroy(struct namer *namer)
{
    if (!namer)
        return;
    array_for_each (state, &namer->images)
        symbolizer_destroy(state->symbolizer);
    free(namer->images.items);
    kallsyms_destroy(namer->kallsyms);
    jit_namer_deinit(&namer->jit);
    id_map_deinit(&namer->module_images);
    free(namer);
}

static void follow_generation(struct namer *namer)
{
    if (namer->generation == namer->profile->generation)
        return;
    namer->generation = namer->profile->generation;
    array_for_each (state, &namer->images)
        state->module = 0;
    id_map_deinit(&namer->module_images);
    namer->first_pending = 0;
}

static enum module_kind kind_of_module(const struct image *image)
{
    if (image->kind == IMAGE_KERNEL)
        return MODULE_KERNEL;
    if (image->kind == IMAGE_JIT)
        return MODULE_JIT;
    return module_kind_of_path(image->path) == MODULE_PROGRAM ? MODULE_PROGRAM : MODULE_LIBRARY;
}

/* All but the strings. */
static struct module describe_module(const struct namer *namer, const struct image *image)
{
    struct module module = {.identity = image->identity, .kind = kind_of_module(image)};
    if (image->kind == IMAGE_UNREADABLE || image->kind == IMAGE_JIT ||
        (image->kind == IMAGE_KERNEL && namer->options.foreign_kernel)) {
        module.limit = WHOLE_MODULE_LIMIT;
        module.flags = MODULE_RUNTIME_ADDRESSES;
    }
    if (image->kind == IMAGE_JIT)
        module.identity = image->pid;
    return module;
}

static struct image_state *state_of_image(struct namer *namer, const struct image *image)
{
    while (namer->images.count <= image->index)
        array_push(&namer->images, {0});
    struct image_state *state = &namer->images.items[image->index];
    if (!state->module) {
        struct module module = describe_module(namer, image);
        module.path = profile_string(namer->profile, image->path);
        module.build_id = profile_string(namer->profile, image->build_id);
        state->image = image;
        state->module = profile_module(namer->profile, &module);
        id_map_put(&namer->module_images, state->module, (void *)image);
    }
    return state;
}

/* Null for a module that is not ours. Once the profile is rebuilt, ours are known by their keys. */
static struct image_state *state_of_module(struct namer *namer, module_id id)
{
    const struct image *image = id_map_get(&namer->module_images, id);
    if (image)
        return &namer->images.items[image->index];
    const struct module *module = &namer->profile->modules.items[id];
    array_for_each (state, &namer->images) {
        if (!state->image || state->module)
            continue;
        struct module candidate = describe_module(namer, state->image);
        if (candidate.identity == module->identity && candidate.limit == module->limit &&
            !strcmp(state->image->path, profile_text(namer->profile, module->path)) &&
            !strcmp(state->image->build_id, profile_text(namer->profile, module->build_id)))
            return state_of_image(namer, state->image);
    }
    return NULL;
}

/* Profiles get published, so they hold no address of the running kernel: its own code goes by
 * offsets, and the rest by name alone. */
static location_id kernel_location(struct namer *namer, module_id module, uint64_t runtime_address)
{
    if (!namer->kallsyms)
        namer->kallsyms = kallsyms_create(namer->options.kallsyms_fd);
    uint64_t offset;
    if (kallsyms_offset_of(namer->kallsyms, runtime_address, &offset))
        return profile_location(namer->profile, module, offset, 0);
    const char *name =
        namer->options.skip_kernel ? NULL : kallsyms_find_address(namer->kallsyms, runtime_address);
    return profile_location(namer->profile, module, name ? 0 : HIDDEN_KERNEL_ADDRESS,
                            profile_named_frame(namer->profile, name));
}

location_id namer_locate(struct namer *namer, uint32_t pid, const struct image *image,
                         uint64_t address)
{
    /* What lies in no mapping is as likely a word of the program's data as an address. */
    if (!image)
        return 0;
    follow_generation(namer);
    struct image_state *state = state_of_image(namer, image);
    if (image->kind == IMAGE_KERNEL && !namer->options.foreign_kernel)
        return kernel_location(namer, state->module, address);
    if (image->kind == IMAGE_JIT && !namer->options.skip_user)
        return jit_namer_locate(&namer->jit, pid, state->module, address);
    return profile_location(namer->profile, state->module, address, 0);
}

static bool name_kernel_location(struct namer *namer, location_id id, uint64_t deadline)
{
    struct profile *profile = namer->profile;
    if (namer->options.skip_kernel || namer->options.foreign_kernel)
        return true;
    if (!kallsyms_read_text(namer->kallsyms, deadline))
        return false;
    const struct location *location = &profile->locations.items[id];
    const char *name = kallsyms_find_offset(namer->kallsyms, location->address);
    if (kallsyms_is_readable(namer->kallsyms))
        profile->modules.items[location->module].flags |= MODULE_HAS_SYMBOLS;
    else
        profile_add_note(profile, "Kernel functions have no names because /proc/kallsyms hides "
                                  "their addresses from this user; record with --sudo.");
    profile_set_location_frame(profile, id, profile_named_frame(profile, name));
    return true;
}

static void close_symbolizer(struct namer *namer, struct image_state *state)
{
    symbolizer_destroy(TAKE(state->symbolizer));
    namer->spare_symbolizers++;
}

/* A symbolizer keeps its file's space in use, even after the file is deleted. */
static void close_symbolizers_of_closed_files(struct namer *namer)
{
    array_for_each (state, &namer->images)
        if (state->symbolizer && image_file_state(state->image) != FILE_HELD)
            close_symbolizer(namer, state);
}

static void close_oldest_symbolizer(struct namer *namer)
{
    struct image_state *oldest = NULL;
    array_for_each (state, &namer->images)
        if (state->symbolizer && (!oldest || state->last_use < oldest->last_use))
            oldest = state;
    if (oldest)
        close_symbolizer(namer, oldest);
}

static struct symbolizer *symbolizer_of(struct namer *namer, struct image_state *state)
{
    if (!state->symbolizer) {
        if (!namer->spare_symbolizers)
            close_oldest_symbolizer(namer);
        namer->spare_symbolizers--;
        state->symbolizer = symbolizer_create(state->image);
    }
    state->last_use = ++namer->uses;
    return state->symbolizer;
}

/* Views fold the interpreter's own functions into Python's, and its DWARF takes a quarter of a
 * second to read. */
static enum naming_depth deepest_naming(const struct naming_options *options, const char *path)
{
    if (options->runtimes.python && !options->symbol_directory && python_is_interpreter_path(path))
        return NAME_FUNCTIONS;
    return naming_depth_for(path, options->symbol_directory);
}

static bool name_elf_location(struct namer *namer, struct image_state *state, location_id id,
                              enum naming_depth depth, uint64_t deadline)
{
    if (namer->options.skip_user)
        return true;
    if (!state->symbolizer && image_file_state(state->image) == FILE_GIVEN_UP) {
        state->lost_names = true;
        namer->lost_locations++;
        return true;
    }
    depth = MIN(depth, deepest_naming(&namer->options, state->image->path));
    return profile_symbolize_location(namer->profile, id, symbolizer_of(namer, state),
                                      namer->profile->locations.items[id].address, depth, deadline);
}

/* False if the deadline passed first. A location that is left as it is can be named late. */
static bool name_location(struct namer *namer, location_id id, enum naming_depth depth,
                          uint64_t deadline)
{
    const struct location *location = &namer->profile->locations.items[id];
    if (location->looked_up || !location->module)
        return true;
    struct image_state *state = state_of_module(namer, location->module);
    if (!state)
        return true;
    if (clock_now() >= deadline)
        return false;
    if (state->image->kind == IMAGE_KERNEL)
        return name_kernel_location(namer, id, deadline);
    if (state->image->kind == IMAGE_ELF)
        return name_elf_location(namer, state, id, depth, deadline);
    return true;
}

static bool name_locations(struct namer *namer, enum naming_depth depth, uint64_t deadline)
{
    follow_generation(namer);
    for (; namer->first_pending < namer->profile->locations.count; namer->first_pending++)
        if (!name_location(namer, namer->first_pending, depth, deadline))
            return false;
    return true;
}

bool namer_name_pending(struct namer *namer, uint64_t deadline)
{
    bool is_done = name_locations(namer, NAME_LINES_AND_INLINES, deadline);
    if (is_done)
        close_symbolizers_of_closed_files(namer);
    return is_done;
}

static void note_lost_names(const struct namer *namer)
{
    uint64_t files = 0;
    array_for_each (state, &namer->images)
        files += state->lost_names;
    if (!files)
        return;
    AUTO_FREE char *note = xasprintf(
        "Names are missing at %s of the addresses in %s of the programs that the command deleted, "
        "because holding them open would have kept too much disk space in use. Delete them later, "
        "or give --symbols a folder with copies.",
        format_count(namer->lost_locations).text, format_count(files).text);
    profile_add_note(namer->profile, note);
}

void namer_finish(struct namer *namer, uint64_t deadline)
{
    if (!name_locations(namer, NAME_LINES_AND_INLINES, deadline)) {
        name_locations(namer, NAME_FUNCTIONS, NEVER);
        profile_add_note(namer->profile,
                         "Time ran out while debug information was read, so some frames lack lines "
                         "and inlined calls; record with --no-dump-symbols to name them later.");
    }
    note_lost_names(namer);
    if (!namer->options.skip_user)
        jit_namer_finish(&namer->jit);
}
