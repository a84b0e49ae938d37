#include "symbol/symbolizer.h"

#include "base/clock.h"
#include "base/text.h"
#include "symbol/debug_info.h"
#include "symbol/demangle.h"
#include "symbol/dwarf_file.h"
#include "symbol/go_table.h"
#include "symbol/plt.h"
#include "symbol/symbol_table.h"

/* Checking the files costs more than finding a symbol, so a recent check is relied on. */
#define CHECK_INTERVAL (100 * MICROSECOND)

struct symbolizer {
    const struct image *image;
    struct elf_file code, debug; /* either may be closed */
    uint64_t intact_at;
    struct symbol_table symbols;
    struct plt *plt;
    struct go_table go_table;
    bool has_all_symbols, has_dwarf, has_go_table;
    struct debug_info *debug_info; /* null until it is needed */
    struct buffer symbol_name;
    struct source_frames frames;
};

struct symbolizer *symbolizer_create(const struct image *image)
{
    struct symbolizer *symbolizer = xcalloc(1, sizeof *symbolizer);
    symbolizer->image = image;
    symbolizer->code = image_open(image, ELF_MAPPED);
    symbolizer->has_dwarf = elf_has_dwarf(symbolizer->code.elf);
    if (!symbolizer->has_dwarf) {
        symbolizer->debug = image_open_debug_file(image, ELF_MAPPED);
        symbolizer->has_dwarf = elf_has_dwarf(symbolizer->debug.elf);
    }
    symbolizer->has_all_symbols =
        symbol_table_load(&symbolizer->symbols, symbolizer->debug.elf, SHT_SYMTAB) ||
        symbol_table_load(&symbolizer->symbols, symbolizer->code.elf, SHT_SYMTAB);
    if (!symbolizer->has_all_symbols)
        symbol_table_load(&symbolizer->symbols, symbolizer->code.elf, SHT_DYNSYM);
    symbolizer->plt = plt_create(&symbolizer->code);
    symbolizer->has_go_table = go_table_load(&symbolizer->go_table, &symbolizer->code);
    return symbolizer;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    debug_info_destroy(symbolizer->debug_info);
    plt_destroy(symbolizer->plt);
    symbol_table_deinit(&symbolizer->symbols);
    buffer_deinit(&symbolizer->symbol_name);
    free(symbolizer->frames.items);
    elf_file_close(&symbolizer->debug);
    elf_file_close(&symbolizer->code);
    free(symbolizer);
}

/* It gets a handle of its own, which it may use on another thread. */
static struct debug_info *debug_info_of(struct symbolizer *symbolizer)
{
    if (!symbolizer->debug_info)
        symbolizer->debug_info = debug_info_create(
            symbolizer->debug.elf ? image_open_debug_file(symbolizer->image, ELF_MAPPED)
                                  : image_open(symbolizer->image, ELF_MAPPED));
    return symbolizer->debug_info;
}

/* For a real call that DWARF gave no linkage name, or no name at all. A mangled symbol says more:
 * it tells lambdas apart, and has the scopes that -g1 leaves out. And `malloc` is better known than
 * the `__libc_malloc` that it is an alias of. */
static void improve_with_symbol(struct symbolizer *symbolizer, uint64_t elf_address,
                                struct source_frame *frame)
{
    const char *symbol = symbol_table_find(&symbolizer->symbols, elf_address);
    if (!symbol)
        return;
    bool is_mangled = demangle(symbol, &symbolizer->symbol_name);
    if (!frame->name || is_mangled || (text_starts_with(frame->name, "__") && symbol[0] != '_'))
        frame->name = buffer_text(&symbolizer->symbol_name);
}

static bool add_stub(struct symbolizer *symbolizer, uint64_t elf_address)
{
    const char *target = plt_find(symbolizer->plt, &symbolizer->symbols, elf_address);
    if (!target)
        return false;
    demangle(target, &symbolizer->symbol_name);
    buffer_append_text(&symbolizer->symbol_name, "@plt");
    array_push(&symbolizer->frames, {buffer_text(&symbolizer->symbol_name)});
    return true;
}

/* A build may overwrite the files while they are mapped. */
static bool is_intact(struct symbolizer *symbolizer)
{
    uint64_t now = clock_now();
    if (now - symbolizer->intact_at < CHECK_INTERVAL)
        return true;
    if (!elf_file_is_intact(&symbolizer->code) ||
        (symbolizer->debug.elf && !elf_file_is_intact(&symbolizer->debug)))
        return false;
    symbolizer->intact_at = now;
    return true;
}

const struct source_frames *symbolizer_find(struct symbolizer *symbolizer, uint64_t elf_address,
                                            enum naming_depth depth, uint64_t deadline)
{
    struct source_frames *frames = &symbolizer->frames;
    frames->count = 0;
    if (!is_intact(symbolizer) || add_stub(symbolizer, elf_address))
        return frames;
    enum debug_answer answer = DEBUG_ANSWERED;
    if (depth == NAME_LINES_AND_INLINES && symbolizer->has_dwarf)
        answer = debug_info_find(debug_info_of(symbolizer), elf_address, deadline, frames);
    if (answer == DEBUG_NOT_YET)
        return NULL;
    if (!frames->count && symbolizer->has_go_table)
        go_table_find(&symbolizer->go_table, elf_address, frames);
    if (!frames->count)
        array_push(frames, {0});
    struct source_frame *call = &frames->items[frames->count - 1];
    if (answer != DEBUG_LINKAGE_NAME || !call->name)
        improve_with_symbol(symbolizer, elf_address, call);
    if (!call->name || !is_intact(symbolizer))
        frames->count = 0;
    return frames;
}

bool symbolizer_has_symbols(const struct symbolizer *symbolizer)
{
    return symbolizer->has_all_symbols || symbolizer_has_lines(symbolizer);
}

bool symbolizer_has_lines(const struct symbolizer *symbolizer)
{
    return symbolizer->has_dwarf || symbolizer->has_go_table;
}
