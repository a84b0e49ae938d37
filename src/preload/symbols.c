#include "preload/symbols.h"

#include <link.h>

#include "preload/system.h"

/* NOLINTBEGIN(performance-no-int-to-ptr): the loader's tables hold addresses as numbers */

enum { HIDDEN_VERSION = 0x8000 };

struct tables {
    const Elf64_Sym *symbols;
    const char *strings;
    const uint16_t *versions;
    const uint32_t *gnu_hash, *hash;
};

static struct tables tables_of(const struct link_map *object)
{
    struct tables tables = {0};
    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader relocates these only where it can write. */
        uintptr_t address = entry->d_un.d_ptr;
        const void *table = (void *)(address < object->l_addr ? address + object->l_addr : address);
        if (entry->d_tag == DT_SYMTAB)
            tables.symbols = table;
        else if (entry->d_tag == DT_STRTAB)
            tables.strings = table;
        else if (entry->d_tag == DT_VERSYM)
            tables.versions = table;
        else if (entry->d_tag == DT_GNU_HASH)
            tables.gnu_hash = table;
        else if (entry->d_tag == DT_HASH)
            tables.hash = table;
    }
    return tables;
}

static bool defines(const struct tables *tables, uint32_t index, const char *name)
{
    const Elf64_Sym *symbol = &tables->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && plain_equals(tables->strings + symbol->st_name, name) &&
           !(tables->versions && tables->versions[index] & HIDDEN_VERSION);
}

static const Elf64_Sym *find_by_gnu_hash(const struct tables *tables, const char *name)
{
    uint32_t hash = 5381;
    for (const char *next = name; *next; next++)
        hash = hash * 33 + (unsigned char)*next;
    uint32_t bucket_count = tables->gnu_hash[0];
    uint32_t first_symbol = tables->gnu_hash[1];
    const uint32_t *buckets = tables->gnu_hash + 4 + 2 * (size_t)tables->gnu_hash[2];
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t link = buckets[bucket_count + index - first_symbol];
        if ((link | 1) == (hash | 1) && defines(tables, index, name))
            return &tables->symbols[index];
        if (link & 1)
            break;
    }
    return NULL;
}

static const Elf64_Sym *find_in(const struct link_map *object, const char *name)
{
    const struct tables tables = tables_of(object);
    if (!tables.symbols || !tables.strings)
        return NULL;
    if (tables.gnu_hash)
        return find_by_gnu_hash(&tables, name);
    for (uint32_t index = 0; tables.hash && index < tables.hash[1]; index++)
        if (defines(&tables, index, name))
            return &tables.symbols[index];
    return NULL;
}

static const Elf64_Sym *find_next(const char *name, const struct link_map **object)
{
    bool is_past_us = false;
    for (*object = _r_debug.r_map; *object; *object = (*object)->l_next) {
        const Elf64_Sym *symbol = is_past_us ? find_in(*object, name) : NULL;
        if (symbol)
            return symbol;
        is_past_us |= (*object)->l_ld == _DYNAMIC;
    }
    return NULL;
}

void *symbols_find_next(const char *name)
{
    const struct link_map *object;
    const Elf64_Sym *symbol = find_next(name, &object);
    if (!symbol)
        return NULL;
    uintptr_t address = object->l_addr + symbol->st_value;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return ((void *(*)(uint64_t))address)(0);
    return (void *)address;
}

bool symbols_program_defines(const char *name)
{
    return find_in(_r_debug.r_map, name);
}

struct address_range symbols_library_of(const char *name)
{
    const struct link_map *object;
    if (!find_next(name, &object))
        return (struct address_range){0};
    /* Linkers put the dynamic section after the code. */
    return (struct address_range){object->l_addr, (uintptr_t)object->l_ld - object->l_addr};
}

/* NOLINTEND(performance-no-int-to-ptr) */
