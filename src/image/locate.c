#include "image/locate.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

enum { IDENTITY_BLOCKS = 64, BLOCK_SIZE = 4096 };

typedef ARRAY(char *) path_list;

static void path_list_deinit(path_list *paths)
{
    array_for_each (path, paths)
        free(*path);
    free(paths->items);
}

#define add_path(paths, ...) array_push(paths, xasprintf(__VA_ARGS__))

static void add_build_id_path(path_list *paths, const char *directory, const char *build_id,
                              const char *suffix)
{
    if (strlen(build_id) > 2)
        add_path(paths, "%s/.build-id/%.2s/%s%s", directory, build_id, build_id + 2, suffix);
}

segment_array executable_segments(const struct elf_file *file)
{
    segment_array segments = {0};
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(file->elf, i, &header); i++)
        if (header.p_type == PT_LOAD && (header.p_flags & PF_X) && header.p_filesz)
            array_push(&segments, {header.p_vaddr, header.p_offset, header.p_filesz});
    return segments;
}

/* Reads all of a small range, and blocks spread over a large one. */
static uint64_t hash_range(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    size = MIN(size, file->version.size);
    uint64_t hash = size;
    for (uint64_t done = 0; done < size; done += MAX(size / IDENTITY_BLOCKS, BLOCK_SIZE)) {
        char block[BLOCK_SIZE];
        ssize_t length =
            pread(file->fd, block, MIN(size - done, sizeof block), (off_t)(offset + done));
        hash = hash_mix(hash, hash_bytes(block, (size_t)MAX(length, 0)));
    }
    return hash;
}

/* The code's hash in the upper half, and in the lower that of the symbols' names, if any. */
uint64_t code_identity(const struct elf_file *file)
{
    AUTO_FREE segment_array segments = executable_segments(file);
    uint64_t code = hash_bytes(segments.items, segments.count * sizeof *segments.items);
    for (size_t i = 0; i < MIN(segments.count, IDENTITY_BLOCKS); i++) {
        const struct segment *segment = &segments.items[i];
        /* Stripping rewrites the ELF header, which may lie in this segment. */
        uint64_t skipped = segment->file_offset ? 0 : MIN(sizeof(Elf64_Ehdr), segment->size);
        code = hash_mix(code,
                        hash_range(file, segment->file_offset + skipped, segment->size - skipped));
    }
    GElf_Shdr names;
    bool has_names = gelf_getshdr(elf_file_section(file, ".strtab"), &names);
    return (code | 1) << 32 |
           (has_names ? (uint32_t)hash_range(file, names.sh_offset, names.sh_size) : 0);
}

static bool has_identity(const struct elf_file *file, uint64_t identity)
{
    uint64_t found = code_identity(file);
    bool one_is_stripped = !(uint32_t)found || !(uint32_t)identity;
    return one_is_stripped ? found >> 32 == identity >> 32 : found == identity;
}

static bool has_build_id(const struct elf_file *file, const char *build_id)
{
    AUTO_FREE char *found = elf_file_build_id(file);
    /* perf keeps 20 bytes of a longer ID, and before Linux 5.11 padded a shorter one with zeros. */
    enum { PERF_DIGITS = 40 };
    size_t length = strlen(build_id) == PERF_DIGITS ? MIN(strlen(found), PERF_DIGITS) : SIZE_MAX;
    if (!*found || strncmp(found, build_id, length) != 0)
        return false;
    return length == SIZE_MAX || !build_id[length + strspn(build_id + length, "0")];
}

/* An inode number is used again at once after a deletion, and survives `cp new old`. */
static bool was_written_after(const struct elf_file *file, uint64_t monotonic_time)
{
    uint64_t now = clock_now();
    uint64_t time = clock_read(CLOCK_REALTIME) - now + monotonic_time;
    struct stat status;
    if (!monotonic_time || file->version.modified <= time || fstat(file->fd, &status))
        return false;
    /* Archives bring modification times from the future; the change time cannot be set. */
    return clock_nanoseconds(status.st_ctim) > time;
}

static bool is_wanted(const struct elf_file *file, const struct wanted_file *wanted,
                      const struct image_options *options)
{
    if (!file->elf)
        return false;
    if (*wanted->build_id)
        return has_build_id(file, wanted->build_id);
    if (!wanted->mapping)
        return has_identity(file, wanted->identity);
    /* On overlayfs and btrfs the mapping's device is not the one that stat() gives, and overlayfs
     * may put its layer's number into the inode's high bits. */
    const struct mapped_file *mapping = wanted->mapping;
    if (mapping->inode && (uint32_t)mapping->inode != (uint32_t)file->version.inode)
        return false;
    return !options->live || !was_written_after(file, mapping->time);
}

/* The kernel gives every process of our word size the same vDSO. */
static struct elf_file open_own_vdso(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);
    if (!header || fd < 0)
        return (struct elf_file){0};
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    bool copied = write(fd, header, size) == (ssize_t)size;
    return elf_file_adopt(copied ? take_descriptor(&fd) : -1, ELF_COPIED);
}

void locate_own_vdso_build_id(struct buffer *id)
{
    AUTO_ELF_FILE vdso = open_own_vdso();
    const void *bytes = NULL;
    ssize_t size = vdso.elf ? dwelf_elf_gnu_build_id(vdso.elf, &bytes) : 0;
    if (size > 0)
        buffer_append(id, bytes, (size_t)size);
}

static bool is_own_vdso(const struct elf_file *vdso, const struct wanted_file *wanted,
                        const struct image_options *options)
{
    if (wanted->mapping && options->live)
        return wanted->mapping->start > UINT32_MAX;
    return (*wanted->build_id || !wanted->mapping) && is_wanted(vdso, wanted, options);
}

/* These reach files in other mount namespaces, and deleted ones, while the process lives. */
static void add_process_paths(path_list *paths, const struct wanted_file *wanted)
{
    const struct mapped_file *mapping = wanted->mapping;
    add_path(paths, "/proc/%u/root%s", mapping->pid, wanted->path);
    if (!mapping->inode && !*wanted->build_id)
        return; /* nothing would show that the process has moved on to another file */
    add_path(paths, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->pid, mapping->start,
             mapping->start + mapping->size);
    add_path(paths, "/proc/%u/exe", mapping->pid);
}

/* perf's cache of what it sampled, which `perf archive` packs. It has a folder for each build ID.
 */
static void add_perf_cache_paths(path_list *paths, const struct image_options *options,
                                 const char *build_id, const char *file)
{
    const char *parents[] = {options->symbol_directory, options->live ? NULL : getenv("HOME")};
    if (options->symbol_directory)
        add_build_id_path(paths, options->symbol_directory, build_id, file);
    for (size_t i = 0; i < LENGTH_OF(parents); i++) {
        AUTO_FREE char *cache = parents[i] ? xasprintf("%s/.debug", parents[i]) : NULL;
        if (cache)
            add_build_id_path(paths, cache, build_id, file);
    }
}

static void add_given_paths(path_list *paths, const char *directory, const char *path)
{
    add_path(paths, "%s/%s", directory, path);
    add_path(paths, "%s/%s", directory, path_base_name(path));
}

static void add_code_paths(path_list *paths, const struct wanted_file *wanted,
                           const struct image_options *options)
{
    const char *directory = options->symbol_directory;
    if (directory) {
        add_build_id_path(paths, directory, wanted->build_id, "");
        add_given_paths(paths, directory, wanted->path);
    }
    if (wanted->path[0] == '/') {
        if (options->live && wanted->mapping)
            add_process_paths(paths, wanted);
        add_path(paths, "%s", wanted->path);
    }
    add_perf_cache_paths(paths, options, wanted->build_id, "/elf");
    add_perf_cache_paths(paths, options, wanted->build_id, "/vdso");
}

/* Whether the file's code ends where the mapping does, to within a page. */
static bool fits_mapping(const struct elf_file *file, const struct mapped_file *mapping)
{
    enum { LARGEST_PAGE = 64 << 10 };
    uint64_t end = mapping->file_offset + mapping->size;
    uint64_t page = LARGEST_PAGE;
    while ((mapping->start | mapping->size) % page)
        page /= 2;
    AUTO_FREE segment_array segments = executable_segments(file);
    array_for_each (segment, &segments)
        if (end - (segment->file_offset + segment->size) < page)
            return true;
    return false;
}

/* A copy has another inode, so without a build ID only the user's word says that it is the file. */
static struct elf_file locate_unconfirmed(const struct wanted_file *wanted,
                                          const struct image_options *options, char **found_at)
{
    if (!options->symbol_directory || options->live || !wanted->mapping || *wanted->build_id)
        return (struct elf_file){0};
    AUTO(path_list_deinit) path_list paths = {0};
    add_given_paths(&paths, options->symbol_directory, wanted->path);
    array_for_each (path, &paths) {
        struct elf_file file = elf_file_adopt(open_regular_file(*path), ELF_COPIED);
        if (file.elf && fits_mapping(&file, wanted->mapping)) {
            *found_at = xstrdup(*path);
            return file;
        }
        elf_file_close(&file);
    }
    return (struct elf_file){0};
}

struct elf_file locate_code(const struct wanted_file *wanted, const struct image_options *options,
                            char **found_at)
{
    *found_at = NULL;
    if (!strcmp(wanted->path, IMAGE_PATH_VDSO)) {
        struct elf_file vdso = open_own_vdso();
        if (is_own_vdso(&vdso, wanted, options))
            return vdso;
        elf_file_close(&vdso);
    }
    AUTO(path_list_deinit) path_list paths = {0};
    add_code_paths(&paths, wanted, options);
    array_for_each (path, &paths) {
        struct elf_file file = elf_file_adopt(open_regular_file(*path), ELF_COPIED);
        if (is_wanted(&file, wanted, options)) {
            AUTO_CLOSE int here = open_regular_file(wanted->path);
            *found_at = xstrdup(file_has_version(here, &file.version) ? wanted->path : *path);
            return file;
        }
        elf_file_close(&file);
    }
    return locate_unconfirmed(wanted, options, found_at);
}

static bool has_checksum(const struct elf_file *file, uint32_t checksum)
{
    unsigned char block[16 * BLOCK_SIZE];
    unsigned long sum = 0;
    ssize_t length;
    for (off_t done = 0; (length = pread(file->fd, block, sizeof block, done)) > 0; done += length)
        sum = crc32(sum, block, (unsigned)length);
    return sum == checksum;
}

/* Where GDB looks, in the file system that starts at `root`. */
static void add_debug_paths(path_list *paths, const char *root, const struct image *image,
                            const char *link)
{
    AUTO_FREE char *system = xasprintf("%s" SYSTEM_DEBUG_DIRECTORY, root);
    add_build_id_path(paths, system, image->build_id, ".debug");
    if (!link)
        return;
    AUTO_FREE char *path = xstrdup(image->path);
    const char *directory = dirname(path);
    add_path(paths, "%s%s/%s", root, directory, link);
    add_path(paths, "%s%s/.debug/%s", root, directory, link);
    add_path(paths, "%s%s/%s", system, directory, link);
}

static void add_symbol_directory_paths(path_list *paths, const char *directory,
                                       const struct image *image, const char *link)
{
    add_build_id_path(paths, directory, image->build_id, ".debug");
    add_path(paths, "%s/%s.debug", directory, path_base_name(image->path));
    add_path(paths, "%s/%s.debug", directory, image->path);
    if (link)
        add_path(paths, "%s/%s", directory, link);
}

struct elf_file locate_debug_file(const struct image *image, const struct elf_file *code,
                                  const struct image_options *options, enum elf_access access)
{
    GElf_Word checksum = 0;
    const char *link = code->elf ? dwelf_elf_gnu_debuglink(code->elf, &checksum) : NULL;

    AUTO(path_list_deinit) path_list paths = {0};
    if (options->symbol_directory)
        add_symbol_directory_paths(&paths, options->symbol_directory, image, link);
    if (options->debuginfod_cache)
        add_path(&paths, "%s/%s/debuginfo", options->debuginfod_cache, image->build_id);
    add_debug_paths(&paths, "", image, link);
    add_perf_cache_paths(&paths, options, image->build_id, "/debug");
    if (options->live) {
        AUTO_FREE char *root = xasprintf("/proc/%u/root", image->pid);
        add_debug_paths(&paths, root, image, link);
    }
    array_for_each (path, &paths) {
        struct elf_file file = elf_file_adopt(open_regular_file(*path), access);
        /* A debug link may carry the image's own name. */
        if (file.elf && !file_has_version(file.fd, &code->version) &&
            (*image->build_id ? has_build_id(&file, image->build_id)
                              : link && has_checksum(&file, checksum)))
            return file;
        elf_file_close(&file);
    }
    return (struct elf_file){0};
}
