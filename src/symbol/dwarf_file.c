#include "symbol/dwarf_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "symbol/dwarf_tree.h"

#define MAX_UNPACKED_SIZE (UINT64_C(4) << 30)
enum { QUICKLY_UNPACKED_SIZE = 1 << 20, MAX_COMPRESSION_RATIO = 100 };

/* "info" for .debug_info and .zdebug_info; null for a section that holds no DWARF. */
static const char *dwarf_section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) || !gelf_getshdr(section, header) ||
        header->sh_type == SHT_NOBITS)
        return NULL;
    const char *name = elf_strptr(elf, names, header->sh_name) ?: "";
    if (text_starts_with(name, ".debug_") || text_starts_with(name, ".zdebug_"))
        return strchr(name, '_') + 1;
    return NULL;
}

bool elf_has_dwarf(Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (!strcmp(dwarf_section_name(elf, section, &header) ?: "", "info"))
            return true;
    return false;
}

static bool is_needed(const char *name)
{
    static const char *const needed[] = {"info", "abbrev",      "aranges",  "ranges", "rnglists",
                                         "addr", "str_offsets", "line_str", "line",   "str"};
    for (size_t i = 0; i < LENGTH_OF(needed); i++)
        if (!strcmp(name, needed[i]))
            return true;
    return false;
}

/* 0 for a section that is not compressed. */
static uint64_t unpacked_size(Elf_Scn *section, const GElf_Shdr *header)
{
    GElf_Chdr packed;
    if (header->sh_flags & SHF_COMPRESSED)
        return gelf_getchdr(section, &packed) ? packed.ch_size : 0;
    ssize_t size = dwelf_scn_gnu_compressed_size(section);
    return (uint64_t)MAX(size, 0);
}

/* libdw unpacks every section that it knows, variables' locations and macros too, so those are
 * hidden from it, in this handle's copy of the headers. Returns how many bytes it will unpack. */
static uint64_t hide_unneeded_sections(Elf *elf)
{
    uint64_t total = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name = dwarf_section_name(elf, section, &header);
        if (!name)
            continue;
        uint64_t size = unpacked_size(section, &header);
        bool is_plausible =
            size <= QUICKLY_UNPACKED_SIZE || size / MAX_COMPRESSION_RATIO <= header.sh_size;
        if (is_needed(name) && is_plausible && size <= MAX_UNPACKED_SIZE - total) {
            total += size;
        } else {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
        }
    }
    return total;
}

/* libdw opens whatever path the DWARF names, and would wait for ever on a pipe. It takes a relative
 * `name` from `directory`, and a relative `directory` from the file's own. */
static bool is_special_file(const struct dwarf_file *file, const char *directory, const char *name)
{
    AUTO_BUFFER path = {0};
    if (name[0] != '/' && directory[0] != '/' && file->path)
        buffer_append(&path, file->path, (size_t)(path_base_name(file->path) - file->path));
    buffer_printf(&path, "%s/%s", name[0] == '/' ? "" : directory, name);
    struct stat status;
    return !stat(buffer_text(&path), &status) && !S_ISREG(status.st_mode);
}

/* In a debuginfod cache, a file is BUILD_ID/debuginfo. Returns whether the shared one is there. */
static bool open_cached_shared_file(struct dwarf_file *file, const void *build_id, size_t size)
{
    if (!file->path || strcmp(path_base_name(file->path), "debuginfo") != 0)
        return false;
    AUTO_FREE char *wanted = build_id_text(build_id, size);
    AUTO_FREE char *path = xasprintf(
        "%.*s../%s/debuginfo", (int)(path_base_name(file->path) - file->path), file->path, wanted);
    file->shared_source = elf_file_adopt(open_regular_file(path), ELF_MAPPED);
    AUTO_FREE char *found = elf_file_build_id(&file->shared_source);
    if (strcmp(found, wanted) != 0)
        return false;
    hide_unneeded_sections(file->shared_source.elf);
    file->shared = dwarf_begin_elf(file->shared_source.elf, DWARF_C_READ, NULL);
    if (file->shared)
        dwarf_setalt(file->dwarf, file->shared);
    return file->shared;
}

static void *open_dwarf(void *context)
{
    struct dwarf_file *file = context;
    file->dwarf = dwarf_begin_elf(file->source.elf, DWARF_C_READ, NULL);
    /* dwz moves what a package's files have in common to one more file. */
    const char *shared;
    const void *build_id;
    ssize_t size = file->dwarf ? dwelf_dwarf_gnu_debugaltlink(file->dwarf, &shared, &build_id) : 0;
    if (size <= 0 || open_cached_shared_file(file, build_id, (size_t)size))
        return NULL;
    if (is_special_file(file, ".", shared))
        dwarf_end(TAKE(file->dwarf));
    else
        dwarf_getalt(file->dwarf);
    return NULL;
}

void dwarf_file_init(struct dwarf_file *file, struct elf_file source)
{
    AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", source.fd);
    *file = (struct dwarf_file){.source = source, .path = realpath(link, NULL)};
    file->is_unpacking = hide_unneeded_sections(source.elf) > QUICKLY_UNPACKED_SIZE &&
                         !pthread_create(&file->unpacker, NULL, open_dwarf, file);
    if (!file->is_unpacking)
        open_dwarf(file);
}

void dwarf_file_deinit(struct dwarf_file *file)
{
    if (file->is_unpacking)
        pthread_join(file->unpacker, NULL);
    dwarf_end(file->dwarf);
    dwarf_end(file->shared);
    elf_file_close(&file->shared_source);
    elf_file_close(&file->source);
    free(file->path);
}

bool dwarf_file_wait(struct dwarf_file *file, uint64_t deadline)
{
    if (!file->is_unpacking)
        return true;
    /* By the wall clock, since ThreadSanitizer does not know pthread_clockjoin_np(). */
    uint64_t now = clock_now();
    uint64_t left = deadline > now ? MIN(deadline - now, NEVER / 2) : 0;
    struct timespec until = clock_timespec(clock_read(CLOCK_REALTIME) + left);
    file->is_unpacking = pthread_timedjoin_np(file->unpacker, NULL, &until) != 0;
    return !file->is_unpacking;
}

Dwarf_Die dwarf_file_full_unit(const struct dwarf_file *file, Dwarf_Die *root)
{
    uint8_t type;
    if (dwarf_cu_info(root->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) ||
        type != DW_UT_skeleton)
        return *root;
    const char *name = die_text(root, DW_AT_dwo_name) ?: die_text(root, DW_AT_GNU_dwo_name);
    const char *directory = die_text(root, DW_AT_comp_dir);
    AUTO_FREE char *package = xasprintf("%s.dwp", file->path ?: "");
    Dwarf_Die split;
    if (!name || is_special_file(file, ".", name) ||
        is_special_file(file, directory ?: ".", name) || is_special_file(file, ".", package) ||
        dwarf_cu_info(root->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) || !split.addr)
        return *root;
    return split;
}
