#include "symbol/symbolizer.h"

#include "base/clock.h"
#include "base/demangle.h"
#include "base/table.h"
#include "base/text.h"
#include "symbol/code_hash.h"
#include "symbol/debug_info.h"
#include "symbol/dwarf_file.h"
#include "symbol/elf_sections.h"
#include "symbol/function_bounds.h"
#include "symbol/go_table.h"
#include "symbol/mini_debug_info.h"
#include "symbol/plt.h"
#include "symbol/symbol_table.h"

/* Checking the files costs more than finding a symbol, so a recent check is relied on. */
#define CHECK_INTERVAL (100 * MICROSECOND)

struct symbolizer {
    const struct image *image;
    struct elf_file code, debug; /* either may be closed */
    uint64_t intact_at;
    struct symbol_table symbols;
    struct mini_debug_info mini_debug_info;
    struct symbol_table unexported; /* from the above, where `symbols` has only the exported ones */
    struct function_bounds bounds;
    struct plt *plt;
    struct go_table go_table;
    bool has_all_symbols, has_dwarf, has_go_table;
    struct debug_info *debug_info; /* null until it is needed */
    struct buffer symbol_name;
    struct source_frames frames;
    TABLE(struct machine_function) functions; /* by start */
    uint64_t hashed_bytes;
    enum toolchain toolchain;
    bool knows_toolchain;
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
    if (!symbolizer->has_all_symbols) {
        symbol_table_load(&symbolizer->symbols, symbolizer->code.elf, SHT_DYNSYM);
        symbolizer->mini_debug_info = mini_debug_info_read(&symbolizer->code);
        symbolizer->has_all_symbols =
            symbol_table_load_partial(&symbolizer->unexported, symbolizer->mini_debug_info.elf);
    }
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
    symbol_table_deinit(&symbolizer->unexported);
    mini_debug_info_deinit(&symbolizer->mini_debug_info);
    function_bounds_deinit(&symbolizer->bounds);
    buffer_deinit(&symbolizer->symbol_name);
    free(symbolizer->frames.items);
    table_deinit(&symbolizer->functions);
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
    const char *symbol = symbol_table_find(&symbolizer->symbols, elf_address)
                             ?: symbol_table_find(&symbolizer->unexported, elf_address);
    if (!symbol)
        return;
    bool is_mangled = demangle(symbol, &symbolizer->symbol_name);
    frame->linkage_name = is_mangled ? symbol : NULL;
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

static uint64_t hash_function(struct symbolizer *symbolizer,
                              const struct machine_function *function)
{
    /* Only symbols that overlap can add up to more than the file. */
    symbolizer->hashed_bytes += function->size;
    if (symbolizer->hashed_bytes > symbolizer->code.version.size)
        return 0;
    struct cursor rest = elf_bytes_from(&symbolizer->code, function->start);
    struct code code = code_of_file(&symbolizer->code);
    code.start = function->start;
    code.bytes = cursor_slice(&rest, function->size);
    uint64_t hash = code_hash(&code);
    return elf_file_is_intact(&symbolizer->code) ? hash : 0;
}

struct machine_function symbolizer_function(struct symbolizer *symbolizer, uint64_t elf_address)
{
    const struct range *listed = symbol_table_range(&symbolizer->symbols, elf_address)
                                     ?: symbol_table_range(&symbolizer->unexported, elf_address);
    struct range range = listed ? *listed : (struct range){0};
    if (!listed && symbolizer->has_go_table && is_intact(symbolizer))
        range = go_table_range(&symbolizer->go_table, elf_address);
    if (range.end <= range.start || range.end - range.start > UINT32_MAX)
        return (struct machine_function){0};
    const struct machine_function wanted = {range.start, (uint32_t)(range.end - range.start)};
    size_t known = symbolizer->functions.count;
    uint32_t id = table_intern(&symbolizer->functions, &wanted, sizeof wanted.start);
    struct machine_function *function = &symbolizer->functions.items[id];
    if (id == known && is_intact(symbolizer))
        function->code_hash = hash_function(symbolizer, function);
    return elf_address - function->start < function->size ? *function : wanted;
}

bool symbolizer_function_start(struct symbolizer *symbolizer, uint64_t elf_address, uint64_t *start)
{
    if (!is_intact(symbolizer))
        return false;
    struct range range = function_bounds_find(&symbolizer->bounds, &symbolizer->code, elf_address);
    *start = range.start;
    return range.end > range.start;
}

enum toolchain symbolizer_toolchain(struct symbolizer *symbolizer)
{
    if (!symbolizer->knows_toolchain && is_intact(symbolizer))
        symbolizer->toolchain =
            toolchain_of(symbolizer->debug.elf ? &symbolizer->debug : &symbolizer->code);
    symbolizer->knows_toolchain = true;
    return symbolizer->has_go_table ? TOOLCHAIN_GO : symbolizer->toolchain;
}

bool symbolizer_has_symbols(const struct symbolizer *symbolizer)
{
    return symbolizer->has_all_symbols || symbolizer_has_lines(symbolizer);
}

bool symbolizer_has_lines(const struct symbolizer *symbolizer)
{
    return symbolizer->has_dwarf || symbolizer->has_go_table;
}
