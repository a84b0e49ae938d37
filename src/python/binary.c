#include "python/binary.h"

#include <gelf.h>
#include <string.h>

#include "base/cursor.h"
#include "base/memory.h"

enum symbol { EVALUATE, OLD_EVALUATE, RUNTIME, VERSION, NEW_IN_3_10, SYMBOL_COUNT };

static const char *const symbol_names[SYMBOL_COUNT] = {
    "_PyEval_EvalFrameDefault", "PyEval_EvalFrameEx", "_PyRuntime", "Py_Version", "Py_NewRef",
};

struct sections {
    Elf_Scn *dynamic_symbols, *all_symbols;
    bool has_runtime;
};

static struct sections find_sections(Elf *elf)
{
    struct sections found = {0};
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        if (header.sh_type == SHT_DYNSYM)
            found.dynamic_symbols = section;
        if (header.sh_type == SHT_SYMTAB)
            found.all_symbols = section;
        found.has_runtime |= !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", ".PyRuntime");
    }
    return found;
}

/* A symbol that is not defined keeps the section 0. */
static void find_symbols(Elf *elf, Elf_Scn *section, GElf_Sym found[SYMBOL_COUNT])
{
    GElf_Shdr header;
    Elf_Data *symbols = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = symbol.st_shndx ? elf_strptr(elf, header.sh_link, symbol.st_name) : NULL;
        if (!name || name[*name == '_'] != 'P')
            continue;
        for (size_t wanted = 0; wanted < SYMBOL_COUNT; wanted++)
            if (!strcmp(name, symbol_names[wanted]))
                found[wanted] = symbol;
    }
}

/* What the file holds from the symbol to the end of its section. */
static struct cursor initial_value(Elf *elf, const GElf_Sym *symbol)
{
    Elf_Scn *section = elf_getscn(elf, symbol->st_shndx);
    GElf_Shdr header;
    const Elf_Data *data = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    if (!data || !data->d_buf || symbol->st_value - header.sh_addr > data->d_size)
        return cursor_over("", 0);
    uint64_t offset = symbol->st_value - header.sh_addr;
    return cursor_over((const char *)data->d_buf + offset, data->d_size - offset);
}

static unsigned minor_version(Elf *elf, const GElf_Sym symbols[SYMBOL_COUNT])
{
    if (!symbols[VERSION].st_shndx)
        return symbols[NEW_IN_3_10].st_shndx ? 10 : 0;
    struct cursor value = initial_value(elf, &symbols[VERSION]);
    uint32_t version = cursor_u32(&value);
    return version >> 24 == 3 ? version >> 16 & 0xff : 0;
}

static struct python_binary inspect(Elf *elf)
{
    const struct sections sections = find_sections(elf);
    GElf_Sym symbols[SYMBOL_COUNT] = {0};
    find_symbols(elf, sections.dynamic_symbols, symbols);
    /* A program that embeds Python need not export it. */
    if (sections.has_runtime && !symbols[RUNTIME].st_shndx)
        find_symbols(elf, sections.all_symbols, symbols);
    const GElf_Sym *loop = &symbols[symbols[EVALUATE].st_shndx ? EVALUATE : OLD_EVALUATE];
    GElf_Shdr code;
    if (!loop->st_shndx || !gelf_getshdr(elf_getscn(elf, loop->st_shndx), &code))
        return (struct python_binary){BINARY_OTHER};

    struct python_binary binary = {
        .kind = BINARY_UNSUPPORTED_PYTHON,
        .minor_version = minor_version(elf, symbols),
        .is_stripped = !sections.all_symbols,
        .runtime_elf_address = symbols[RUNTIME].st_value,
        .code_file_offset = loop->st_value - code.sh_addr + code.sh_offset,
        .code_elf_address = loop->st_value,
    };
    struct cursor runtime = initial_value(elf, &symbols[RUNTIME]);
    size_t size = cursor_remaining(&runtime);
    if (symbols[RUNTIME].st_shndx && gelf_getclass(elf) == ELFCLASS64 &&
        python_layout_find(binary.minor_version, cursor_bytes(&runtime, size), size,
                           &binary.layout))
        binary.kind = BINARY_PYTHON;
    return binary;
}

struct python_binary python_binary_inspect(int fd)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    const struct python_binary binary = elf ? inspect(elf) : (struct python_binary){BINARY_OTHER};
    elf_end(elf);
    return binary;
}
