#include "symbol/symbol_table.h"

#include <string.h>

#include "base/text.h"

/* Linkers that fold identical code give one address thousands of names. */
enum { MAX_ALIASES = 32 };

static const char *symbol_name(const struct symbol_table *table, const GElf_Sym *symbol)
{
    return elf_strptr(table->elf, table->names_section, symbol->st_name) ?: "";
}

/* Where the symbol's section ends; 0 unless it holds code. */
static uint64_t code_section_end(const struct symbol_table *table, const GElf_Sym *symbol)
{
    GElf_Shdr section;
    if (symbol->st_shndx >= SHN_LORESERVE ||
        !gelf_getshdr(elf_getscn(table->elf, symbol->st_shndx), &section) ||
        !(section.sh_flags & SHF_EXECINSTR))
        return 0;
    return section.sh_addr + section.sh_size;
}

/* Assembly often states no sizes, and then a function lasts until the next symbol. Local functions
 * without a size are the C start-up files', whose neighbours may have been stripped. */
static bool is_assembly_label(const struct symbol_table *table, const GElf_Sym *symbol)
{
    const char *name = symbol_name(table, symbol);
    return symbol->st_info != GELF_ST_INFO(STB_LOCAL, STT_FUNC) && *name && *name != '$' &&
           !text_starts_with(name, ".L");
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const struct range *)left)->start, ((const struct range *)right)->start);
}

/* Adds the labels that lie outside every function. Each comes with the end of its section. */
static void add_labels(struct range_map *functions, struct range_map *labels)
{
    array_sort(labels, compare_starts);
    array_for_each (label, labels) {
        bool is_covered = range_map_find(functions, label->start);
        size_t next_function = ARRAY_COUNT_UP_TO(functions, start, label->start);
        size_t next_label = ARRAY_COUNT_UP_TO(labels, start, label->start);
        if (next_function < functions->count)
            label->end = MIN(label->end, functions->items[next_function].start);
        if (next_label < labels->count)
            label->end = MIN(label->end, labels->items[next_label].start);
        if (is_covered)
            label->end = label->start;
    }
    array_for_each (label, labels)
        range_map_add(functions, label->start, label->end, label->value);
}

static void add_symbols(struct symbol_table *table, bool lists_every_function)
{
    AUTO(range_map_deinit) struct range_map labels = {0};
    GElf_Sym symbol;
    for (int number = 1; gelf_getsym(table->symbols, number, &symbol); number++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
            continue;
        uint64_t start = symbol.st_value;
        uint64_t section_end = code_section_end(table, &symbol);
        if (!section_end)
            continue;
        if (symbol.st_size)
            range_map_add(&table->ranges, start, start + symbol.st_size, (uint64_t)number);
        else if (lists_every_function && is_assembly_label(table, &symbol))
            range_map_add(&labels, start, section_end, (uint64_t)number);
    }
    add_labels(&table->ranges, &labels);
}

static bool load(struct symbol_table *table, Elf *elf, uint32_t section_type,
                 bool lists_every_function)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == section_type) {
            *table = (struct symbol_table){elf, elf_getdata(section, NULL), header.sh_link};
            add_symbols(table, lists_every_function);
            break;
        }
    return table->ranges.count > 0;
}

bool symbol_table_load(struct symbol_table *table, Elf *elf, uint32_t section_type)
{
    return load(table, elf, section_type, section_type == SHT_SYMTAB);
}

bool symbol_table_load_partial(struct symbol_table *table, Elf *elf)
{
    return load(table, elf, SHT_SYMTAB, false);
}

void symbol_table_deinit(struct symbol_table *table)
{
    range_map_deinit(&table->ranges);
}

struct alias {
    const char *name;
    int privacy; /* global, weak, local */
};

/* The vDSO's prefix tells its functions from the C library's, which call them. */
static size_t count_underscores(const char *name)
{
    return text_starts_with(name, "__vdso_") ? 0 : strspn(name, "_");
}

/* `malloc` before `__libc_malloc`, and `free` before `cfree`. */
static int compare_aliases(const struct alias *a, const struct alias *b)
{
    return COMPARE(count_underscores(a->name), count_underscores(b->name))
               ?: COMPARE(a->privacy, b->privacy)
               ?: COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"))
                  ?: strcmp(a->name, b->name);
}

const struct range *symbol_table_range(struct symbol_table *table, uint64_t elf_address)
{
    return range_map_find(&table->ranges, elf_address);
}

const char *symbol_table_find(struct symbol_table *table, uint64_t elf_address)
{
    const struct range *found = symbol_table_range(table, elf_address);
    if (!found)
        return NULL;
    struct alias best = {0};
    size_t candidates = MIN((size_t)(found - table->ranges.items) + 1, MAX_ALIASES);
    for (size_t i = 0; i < candidates; i++) {
        const struct range *range = found - i;
        GElf_Sym symbol;
        if (range->start != found->start ||
            !gelf_getsym(table->symbols, (int)range->value, &symbol))
            break;
        int binding = GELF_ST_BIND(symbol.st_info);
        struct alias alias = {symbol_name(table, &symbol),
                              (binding != STB_GLOBAL) + (binding == STB_LOCAL)};
        if (*alias.name && (!best.name || compare_aliases(&alias, &best) < 0))
            best = alias;
    }
    return best.name;
}
