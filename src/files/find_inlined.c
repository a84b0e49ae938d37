#include "files/find_inlined.h"

#include "base/clock.h"
#include "base/demangle.h"
#include "naming/frames.h"
#include "symbol/symbolizer.h"

struct binary {
    const struct image *image;
    struct symbolizer *symbolizer;
};

static frame_id add_frames(struct profile *profile, const struct source_frames *frames)
{
    frame_id frame = 0;
    for (size_t i = frames->count; i-- > 0;)
        frame = profile_source_frame(profile, &frames->items[i], frame);
    return frame;
}

static void look_up(struct profile *profile, const struct binary *binary, struct location *location,
                    bool is_caller)
{
    const struct frame *stated = &profile->frames.items[location->frame];
    if (!location->frame || stated->inlined_into)
        return;
    /* Recent versions of perf print file offsets, and older ones ELF addresses. */
    uint64_t address = location->address;
    image_address_of_offset(binary->image, address, &address);
    address -= is_caller; /* a return address may belong to the line after the call */
    AUTO_BUFFER name = {0};
    demangle(profile_text(profile, profile->functions.items[stated->function].name), &name);
    const struct source_frames *found =
        symbolizer_find(binary->symbolizer, address, NAME_FUNCTIONS, NEVER);
    if (!found->count || strcmp(found->items[found->count - 1].name, buffer_text(&name)) != 0)
        return;
    found = symbolizer_find(binary->symbolizer, address, NAME_LINES_AND_INLINES, NEVER);
    location->frame = add_frames(profile, found) ?: location->frame;
}

void find_inlined_calls(struct profile *profile, const char *symbol_directory)
{
    AUTO_FREE bool *is_caller = xcalloc(profile->locations.count, sizeof *is_caller);
    array_for_each (stack, &profile->stacks)
        is_caller[profile->stacks.items[stack->caller].location] = true;

    struct image_set *images = image_set_create(&(struct image_options){false, symbol_directory});
    for (module_id id = 1; id < profile->modules.count; id++) {
        const struct module *module = &profile->modules.items[id];
        if (module->kind != MODULE_PROGRAM && module->kind != MODULE_LIBRARY)
            continue;
        const struct mapped_file file = {.path = profile_text(profile, module->path)};
        struct binary binary = {image_set_open_mapped(images, &file)};
        if (binary.image->kind != IMAGE_ELF)
            continue;
        binary.symbolizer = symbolizer_create(binary.image);
        array_for_each (location, &profile->locations)
            if (location->module == id)
                look_up(profile, &binary, location, is_caller[location - profile->locations.items]);
        symbolizer_destroy(binary.symbolizer);
    }
    image_set_destroy(images);
}
