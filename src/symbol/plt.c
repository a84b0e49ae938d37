#include "symbol/plt.h"

#include "symbol/elf_sections.h"

struct slot {
    const char *symbol; /* null where a function of this file chooses the target: */
    uint64_t resolver;
};

struct plt {
    const struct elf_file *file;
    uint16_t machine;
    struct range_map sections;
    bool has_read_slots;
    ARRAY(struct slot) slots;
    struct range_map slot_addresses;
};

struct plt *plt_create(const struct elf_file *file)
{
    static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    struct plt *plt = xcalloc(1, sizeof *plt);
    GElf_Ehdr header;
    GElf_Shdr section;
    plt->file = file;
    plt->machine = gelf_getehdr(file->elf, &header) ? header.e_machine : EM_NONE;
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (elf_section_header(file, names[i], &section))
            range_map_add(&plt->sections, section.sh_addr, section.sh_addr + section.sh_size, 0);
    return plt;
}

void plt_destroy(struct plt *plt)
{
    if (!plt)
        return;
    range_map_deinit(&plt->sections);
    range_map_deinit(&plt->slot_addresses);
    free(plt->slots.items);
    free(plt);
}

static void read_relocations(struct plt *plt, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Scn *symbol_section = elf_getscn(plt->file->elf, header->sh_link);
    GElf_Shdr symbol_header = {0};
    gelf_getshdr(symbol_section, &symbol_header);
    Elf_Data *symbols = elf_getdata(symbol_section, NULL);
    Elf_Data *relocations = elf_getdata(section, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        uint64_t type = GELF_R_TYPE(relocation.r_info);
        int number = (int)GELF_R_SYM(relocation.r_info);
        GElf_Sym symbol;
        if (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE)
            array_push(&plt->slots, {.resolver = (uint64_t)relocation.r_addend});
        else if (number && gelf_getsym(symbols, number, &symbol))
            array_push(&plt->slots,
                       {elf_strptr(plt->file->elf, symbol_header.sh_link, symbol.st_name)});
        else
            continue;
        range_map_add(&plt->slot_addresses, relocation.r_offset, relocation.r_offset + 1,
                      plt->slots.count - 1);
    }
}

static void read_slots(struct plt *plt)
{
    enum { MAX_SECTIONS = 4 }; /* linkers write two */
    GElf_Shdr header;
    int count = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(plt->file->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
            header.sh_flags & SHF_ALLOC && count++ < MAX_SECTIONS)
            read_relocations(plt, section, &header);
    plt->has_read_slots = true;
}

static bool skip_instruction(struct cursor *code, const char *opcode, size_t operand_size)
{
    struct cursor after = *code;
    const void *bytes = cursor_bytes(&after, strlen(opcode) + operand_size);
    if (!bytes || memcmp(bytes, opcode, strlen(opcode)) != 0)
        return false;
    *code = after;
    return true;
}

/* [endbr64] [mov $index, %r11d] [bnd] jmp *slot(%rip); 0 for anything else. */
static uint64_t decode_x86_64(const struct elf_file *file, uint64_t stub)
{
    struct cursor code = elf_bytes_from(file, stub);
    skip_instruction(&code, "\xf3\x0f\x1e\xfa", 0);
    skip_instruction(&code, "\x41\xbb", sizeof(uint32_t));
    skip_instruction(&code, "\xf2", 0);
    if (!skip_instruction(&code, "\xff\x25", 0))
        return 0;
    int32_t displacement = (int32_t)cursor_u32(&code);
    return stub + code.offset + (uint64_t)(int64_t)displacement;
}

/* Stubs take 8 or 16 bytes. */
static uint64_t slot_on_x86_64(const struct elf_file *file, uint64_t section_start,
                               uint64_t elf_address)
{
    uint64_t offset = elf_address - section_start;
    return decode_x86_64(file, elf_address - offset % 8)
               ?: decode_x86_64(file, elf_address - offset % 16);
}

/* [bti c] adrp x16, page; ldr x17, [x16, offset]; 0 for anything else. */
static uint64_t decode_aarch64(const struct elf_file *file, uint64_t stub)
{
    struct cursor code = elf_bytes_from(file, stub);
    skip_instruction(&code, "\x5f\x24\x03\xd5", 0);
    uint64_t page = (stub + code.offset) & ~UINT64_C(0xfff);
    uint32_t adrp = cursor_u32(&code);
    uint32_t load = cursor_u32(&code);
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    uint32_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    int64_t signed_pages = (int64_t)(pages ^ 1U << 20) - (1 << 20);
    return page + (uint64_t)(signed_pages * 0x1000) + (uint64_t)(load >> 10 & 0xfff) * 8;
}

/* Stubs take up to six instructions. */
static uint64_t slot_on_aarch64(const struct elf_file *file, uint64_t elf_address)
{
    enum { INSTRUCTION_SIZE = 4, LONGEST_STUB = 6 * INSTRUCTION_SIZE };
    uint64_t slot = 0;
    for (uint64_t back = elf_address % INSTRUCTION_SIZE; !slot && back < LONGEST_STUB;
         back += INSTRUCTION_SIZE)
        slot = decode_aarch64(file, elf_address - back);
    return slot;
}

const char *plt_find(struct plt *plt, struct symbol_table *symbols, uint64_t elf_address)
{
    const struct range *section = range_map_find(&plt->sections, elf_address);
    if (!section || (plt->machine != EM_X86_64 && plt->machine != EM_AARCH64))
        return NULL;
    if (!plt->has_read_slots)
        read_slots(plt);
    const struct range *found = range_map_find(
        &plt->slot_addresses, plt->machine == EM_X86_64
                                  ? slot_on_x86_64(plt->file, section->start, elf_address)
                                  : slot_on_aarch64(plt->file, elf_address));
    if (!found)
        return NULL;
    const struct slot *slot = &plt->slots.items[found->value];
    return slot->symbol ?: symbol_table_find(symbols, slot->resolver);
}
