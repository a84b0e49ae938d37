#include "naming/frames.h"

#include "base/file.h"
#include "base/text.h"
#include "profile/overloads.h"

/* Most linkage names are left out: they would double the size of a C++ profile. */
static frame_id add_frame(struct profile *profile, const struct source_frame *source,
                          frame_id inlined_into)
{
    struct function function = {.name = profile_string(profile, source->name)};
    if (overloads_need_symbol(source->linkage_name))
        function.linkage_name = profile_string(profile, source->linkage_name);
    function.file = profile_string(profile, source->file);
    function.start_line = source->start_line;
    const struct frame frame = {profile_function(profile, &function), source->line, inlined_into};
    return profile_frame(profile, &frame);
}

frame_id profile_source_frame(struct profile *profile, const struct source_frame *source,
                              frame_id inlined_into)
{
    return source ? add_frame(profile, source, inlined_into) : 0;
}

frame_id profile_named_frame(struct profile *profile, const char *name)
{
    return name ? add_frame(profile, &(struct source_frame){name}, 0) : 0;
}

void profile_set_location_frame(struct profile *profile, location_id id, frame_id frame)
{
    profile->locations.items[id].frame = frame;
    profile->locations.items[id].looked_up = true;
    if (frame)
        profile->locations.items[id].offset_plus_one = 0;
}

/* Only for the user's own code: the system's does not change between two commits. */
static void add_symbol(struct profile *profile, struct location *location,
                       struct symbolizer *symbolizer, uint64_t elf_address)
{
    static const enum compiler compilers[] = {
        [TOOLCHAIN_UNKNOWN] = COMPILER_UNKNOWN, [TOOLCHAIN_GCC] = COMPILER_GCC,
        [TOOLCHAIN_CLANG] = COMPILER_CLANG,     [TOOLCHAIN_RUST] = COMPILER_RUSTC,
        [TOOLCHAIN_GO] = COMPILER_GO,
    };
    struct module *module = &profile->modules.items[location->module];
    if (module->kind != MODULE_PROGRAM)
        return;
    module->compiler = module->compiler ?: compilers[symbolizer_toolchain(symbolizer)];
    const struct machine_function function = symbolizer_function(symbolizer, elf_address);
    const struct symbol symbol = {location->module, function.size, function.start,
                                  function.code_hash};
    if (symbol.size && !profile->symbols.items[location->symbol].code_hash)
        location->symbol = profile_symbol(profile, &symbol);
}

/* Where there is no name, the function's start stands for one. That has to be an ELF address. */
static void add_function_start(struct location *location, struct symbolizer *symbolizer,
                               uint64_t elf_address)
{
    uint64_t start;
    if (!location->frame && location->address == elf_address &&
        symbolizer_function_start(symbolizer, elf_address, &start))
        location->offset_plus_one = (uint32_t)(elf_address - start) + 1;
}

bool profile_symbolize_location(struct profile *profile, location_id id,
                                struct symbolizer *symbolizer, uint64_t elf_address,
                                enum naming_depth depth, uint64_t deadline)
{
    const struct source_frames *frames = symbolizer_find(symbolizer, elf_address, depth, deadline);
    if (!frames)
        return false;
    frame_id frame = 0;
    for (size_t i = frames->count; i-- > 0;)
        frame = add_frame(profile, &frames->items[i], frame);
    profile_set_location_frame(profile, id, frame ?: profile->locations.items[id].frame);
    add_symbol(profile, &profile->locations.items[id], symbolizer, elf_address);
    add_function_start(&profile->locations.items[id], symbolizer, elf_address);

    struct module *module = &profile->modules.items[profile->locations.items[id].module];
    if (symbolizer_has_symbols(symbolizer))
        module->flags |= MODULE_HAS_SYMBOLS;
    if (symbolizer_has_lines(symbolizer) && depth == NAME_LINES_AND_INLINES)
        module->flags |= MODULE_HAS_LINES;
    return true;
}

/* glibc is under every stack, and its debug file comes unasked with valgrind or gdb. Unpacking the
 * DWARF in it costs more than all the rest of a short recording. */
enum naming_depth naming_depth_for(const char *path, const char *symbol_directory)
{
    const char *name = path_base_name(path);
    bool is_glibc = !strcmp(name, "libc.so.6") || text_starts_with(name, "libc-2.") ||
                    text_starts_with(name, "ld-linux") || text_starts_with(name, "ld-2.");
    return is_glibc && !symbol_directory ? NAME_FUNCTIONS : NAME_LINES_AND_INLINES;
}
