#include "symbol/elf_sections.h"

/* Loaded sections come first, and linkers write a few dozen. */
enum { MAX_SECTIONS_SEARCHED = 256 };

bool elf_section_header(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    return gelf_getshdr(elf_file_section(file, name), header) != NULL;
}

static struct cursor bytes_from(const struct elf_file *file, uint64_t elf_address,
                                uint64_t unwanted_flags)
{
    GElf_Shdr header;
    for (size_t i = 1; i < MAX_SECTIONS_SEARCHED && gelf_getshdr(elf_getscn(file->elf, i), &header);
         i++) {
        if (header.sh_type != SHT_PROGBITS || !(header.sh_flags & SHF_ALLOC) ||
            (header.sh_flags & unwanted_flags) || elf_address - header.sh_addr >= header.sh_size)
            continue;
        const Elf_Data *data = elf_rawdata(elf_getscn(file->elf, i), NULL);
        struct cursor section =
            data ? cursor_over(data->d_buf, data->d_size) : cursor_over(NULL, 0);
        cursor_seek(&section, elf_address - header.sh_addr);
        return cursor_slice(&section, cursor_remaining(&section));
    }
    return (struct cursor){.failed = true};
}

struct cursor elf_bytes_from(const struct elf_file *file, uint64_t elf_address)
{
    return bytes_from(file, elf_address, 0);
}

struct cursor elf_constants_from(const struct elf_file *file, uint64_t elf_address)
{
    return bytes_from(file, elf_address, SHF_WRITE);
}

static void relocate(Elf_Data *relocations, uint64_t elf_address, struct buffer *copy)
{
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        uint64_t type = GELF_R_TYPE(relocation.r_info);
        uint64_t offset = relocation.r_offset - elf_address;
        if ((type == R_X86_64_RELATIVE || type == R_AARCH64_RELATIVE) && offset < copy->size &&
            copy->size - offset >= sizeof relocation.r_addend)
            memcpy(copy->data + offset, &relocation.r_addend, sizeof relocation.r_addend);
    }
}

void elf_copy_relocated(const struct elf_file *file, uint64_t elf_address, struct buffer *copy)
{
    struct cursor bytes = elf_bytes_from(file, elf_address);
    if (bytes.failed || !bytes.size)
        return;
    buffer_append(copy, cursor_bytes(&bytes, bytes.size), bytes.size);
    GElf_Shdr header;
    for (size_t i = 1; i < MAX_SECTIONS_SEARCHED && gelf_getshdr(elf_getscn(file->elf, i), &header);
         i++)
        if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
            relocate(elf_getdata(elf_getscn(file->elf, i), NULL), elf_address, copy);
}
