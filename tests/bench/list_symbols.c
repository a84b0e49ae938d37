/* list_symbols FILE: prints the compiler, start, size, code hash and name of each function in an
 * ELF file, or of each symbol that the locations of a `.flame` file have. */
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "naming/frames.h"
#include "stream/reader.h"
#include "symbol/symbol_table.h"

static void add_functions(struct profile *profile, const char *path)
{
    AUTO_FREE char *absolute = realpath(path, NULL);
    struct image_set *images = image_set_create(&(struct image_options){0});
    const struct image *image =
        image_set_open_mapped(images, &(struct mapped_file){.path = absolute});
    struct symbolizer *symbolizer = symbolizer_create(image);
    AUTO_ELF_FILE file = image_open(image, ELF_MAPPED);
    AUTO(symbol_table_deinit) struct symbol_table table = {0};
    symbol_table_load(&table, file.elf, SHT_SYMTAB);
    module_id module = profile_module(profile, &(struct module){.kind = MODULE_PROGRAM});
    array_for_each (range, &table.ranges)
        profile_symbolize_location(profile, profile_location(profile, module, range->start, 0),
                                   symbolizer, range->start, NAME_FUNCTIONS, NEVER);
    symbolizer_destroy(symbolizer);
    image_set_destroy(images);
}

int main(int argc, char **argv)
{
    static const char *const compilers[] = {"unknown", "gcc", "clang", "rustc", "go"};
    AUTO_BUFFER file = {0};
    AUTO_PROFILE profile;
    profile_init(&profile);
    if (argc < 2 || log_error(file_read(argv[1], SIZE_MAX, &file)))
        return 1;
    if (!stream_recognise(file.data, file.size))
        add_functions(&profile, argv[1]);
    else if (log_error(stream_decode(file.data, file.size, argv[1], &profile)))
        return 1;

    AUTO_FREE bool *is_listed = xcalloc(profile.symbols.count, sizeof *is_listed);
    array_for_each (location, &profile.locations) {
        if (!location->symbol || is_listed[location->symbol])
            continue;
        is_listed[location->symbol] = true;
        const struct symbol *symbol = &profile.symbols.items[location->symbol];
        const struct frame *frame = &profile.frames.items[location->frame];
        while (frame->inlined_into)
            frame = &profile.frames.items[frame->inlined_into];
        printf("%s %" PRIu64 " %u %" PRIu64 " %s\n",
               compilers[profile.modules.items[symbol->module].compiler], symbol->start,
               symbol->size, symbol->code_hash,
               profile_text(&profile, profile.functions.items[frame->function].name));
    }
    return 0;
}
