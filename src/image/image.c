#include "image/image.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/id_map.h"
#include "base/string_table.h"
#include "base/text.h"
#include "image/locate.h"

#define DELETED_SUFFIX " (deleted)"

struct owned_image {
    struct image image; /* first, so that the one leads to the other */
    struct image_set *set;
    struct held_file *file; /* IMAGE_ELF only */
    /* A file that is overwritten in place is a new image with the same description. */
    struct owned_image *earlier;
    uint64_t first_mapped, last_mapped;
};

struct image_set {
    struct image_options options;
    struct string_table strings;
    struct held_files files;
    ARRAY(struct owned_image *) images;
    struct id_map by_description; /* from the id of a string that tells one file from all others */
    struct id_map jit_by_pid;
    const struct image *kernel;
};

static const char *keep_text(struct image_set *set, const char *text)
{
    string_id id = string_table_intern(&set->strings, text, strlen(text));
    return string_table_text(&set->strings, id);
}

struct image_set *image_set_create(const struct image_options *options)
{
    struct image_set *set = xcalloc(1, sizeof *set);
    string_table_init(&set->strings);
    held_files_init(&set->files);
    set->options = *options;
    if (options->symbol_directory)
        set->options.symbol_directory = keep_text(set, options->symbol_directory);
    return set;
}

void image_set_destroy(struct image_set *set)
{
    if (!set)
        return;
    array_for_each (owned, &set->images) {
        held_files_remove(&set->files, (*owned)->file);
        free((void *)(*owned)->image.segments);
        free(*owned);
    }
    free(set->images.items);
    id_map_deinit(&set->by_description);
    id_map_deinit(&set->jit_by_pid);
    held_files_deinit(&set->files);
    string_table_deinit(&set->strings);
    free(set);
}

static struct owned_image *add_image(struct image_set *set, enum image_kind kind, const char *path,
                                     const char *build_id, uint32_t pid)
{
    struct owned_image *owned = xcalloc(1, sizeof *owned);
    owned->set = set;
    owned->image = (struct image){
        .index = (uint32_t)set->images.count,
        .kind = kind,
        .path = keep_text(set, path),
        .build_id = keep_text(set, build_id),
        .pid = pid,
    };
    array_push(&set->images, owned);
    return owned;
}

static struct owned_image *add_file(struct image_set *set, const struct wanted_file *wanted)
{
    uint32_t pid = wanted->mapping ? wanted->mapping->pid : 0;
    AUTO_FREE char *found_at = NULL;
    AUTO_ELF_FILE file = locate_code(wanted, &set->options, &found_at);
    GElf_Ehdr header;
    if (!gelf_getehdr(file.elf, &header))
        return add_image(set, IMAGE_UNREADABLE, wanted->path, wanted->build_id, pid);

    AUTO_FREE char *build_id = elf_file_build_id(&file);
    struct owned_image *owned = add_image(set, IMAGE_ELF, wanted->path, build_id, pid);
    segment_array segments = executable_segments(&file);
    owned->image.identity = *build_id ? 0 : code_identity(&file);
    owned->image.machine = header.e_machine;
    owned->image.entry_point = header.e_entry;
    owned->image.segments = segments.items;
    owned->image.segment_count = segments.count;
    owned->file = held_files_add(&set->files, &file, found_at, set->options.live);
    return owned;
}

static int open_descriptor(const struct image *image, struct file_version *version)
{
    const struct owned_image *owned = (const struct owned_image *)image;
    return owned->file ? held_files_open(&owned->set->files, owned->file, version) : -1;
}

enum file_state image_file_state(const struct image *image)
{
    const struct owned_image *owned = (const struct owned_image *)image;
    return owned->file ? held_files_state(&owned->set->files, owned->file) : FILE_CLOSED;
}

/* Whether an earlier answer for the same description holds for this mapping too. */
static bool is_current(const struct owned_image *known, const struct wanted_file *wanted)
{
    if (!known->set->options.live)
        return true;
    if (known->image.kind == IMAGE_UNREADABLE)
        return wanted->path[0] != '/';
    return known->file && held_files_is_current(&known->set->files, known->file);
}

/* Tells one file from all others. This is on the path of every mapping, so it is not formatted. */
static string_id describe(struct image_set *set, const struct wanted_file *wanted)
{
    const struct mapped_file *file = wanted->mapping ?: &(struct mapped_file){0};
    bool is_narrow_vdso = !strcmp(wanted->path, IMAGE_PATH_VDSO) && file->start <= UINT32_MAX;
    const uint64_t numbers[] = {!wanted->mapping,   wanted->identity, file->device_major,
                                file->device_minor, file->inode,      file->inode_generation,
                                is_narrow_vdso};
    AUTO_BUFFER description = {0};
    buffer_append(&description, numbers, sizeof numbers);
    buffer_append(&description, wanted->build_id, strlen(wanted->build_id) + 1);
    buffer_append_text(&description, wanted->path);
    return string_table_intern(&set->strings, description.data, description.size);
}

static const struct image *open_described(struct image_set *set, const struct wanted_file *wanted)
{
    string_id key = describe(set, wanted);
    uint64_t time = wanted->mapping ? wanted->mapping->time : 0;
    struct owned_image *known = id_map_get(&set->by_description, key);
    if (known && time && time <= known->last_mapped) { /* the mapping is being replayed */
        while (known->earlier && time < known->first_mapped)
            known = known->earlier;
        return &known->image;
    }
    if (!known || !is_current(known, wanted)) {
        struct owned_image *added = add_file(set, wanted);
        if (known && !known->file && !added->file) {
            free(set->images.items[--set->images.count]);
        } else {
            added->earlier = known;
            added->first_mapped = time;
            id_map_put(&set->by_description, key, added);
            known = added;
        }
    }
    known->last_mapped = MAX(known->last_mapped, time);
    return &known->image;
}

static bool is_anonymous(const char *path)
{
    return !*path || text_starts_with_any(path, TEXTS("//anon", "[anon", "[heap]", "[stack",
                                                      "/dev/zero", "/SYSV0", "/anon_hugepage"));
}

static const struct image *open_jit(struct image_set *set, uint32_t pid)
{
    struct owned_image *owned = id_map_get(&set->jit_by_pid, pid);
    if (!owned) {
        owned = add_image(set, IMAGE_JIT, "[jit]", "", pid);
        id_map_put(&set->jit_by_pid, pid, owned);
    }
    return &owned->image;
}

const struct image *image_set_open_mapped(struct image_set *set, const struct mapped_file *file)
{
    if (is_anonymous(file->path))
        return open_jit(set, file->pid);

    size_t cut = text_ends_with(file->path, DELETED_SUFFIX) ? strlen(DELETED_SUFFIX) : 0;
    AUTO_FREE char *path = xstrndup(file->path, strlen(file->path) - cut);
    AUTO_FREE char *build_id = build_id_text(file->build_id, file->build_id_size);
    const struct wanted_file wanted = {.path = path, .build_id = build_id, .mapping = file};
    const struct image *image = open_described(set, &wanted);
    /* Some runtimes map their generated code twice, through a memfd. */
    if (image->kind == IMAGE_UNREADABLE && text_starts_with(path, "/memfd:"))
        return open_jit(set, file->pid);
    return image;
}

const struct image *image_set_open_recorded(struct image_set *set, const char *path,
                                            const char *build_id, uint64_t identity)
{
    const struct wanted_file wanted = {.path = path, .build_id = build_id, .identity = identity};
    return open_described(set, &wanted);
}

static char *running_kernel_build_id(void)
{
    enum { MOST_NOTE_BYTES = 1 << 16, NOTE_ALIGNMENT = 4 };
    AUTO_BUFFER notes = {0};
    error_destroy(file_read("/sys/kernel/notes", MOST_NOTE_BYTES, &notes));
    struct cursor cursor = cursor_over(notes.data, notes.size);
    while (cursor_remaining(&cursor)) {
        uint64_t name_size = cursor_u32(&cursor);
        uint64_t size = cursor_u32(&cursor);
        uint32_t type = cursor_u32(&cursor);
        const char *name = cursor_bytes(&cursor, roundup(name_size, NOTE_ALIGNMENT));
        const uint8_t *bytes = cursor_bytes(&cursor, roundup(size, NOTE_ALIGNMENT));
        if (!cursor.failed && type == NT_GNU_BUILD_ID && name_size == sizeof ELF_NOTE_GNU &&
            !memcmp(name, ELF_NOTE_GNU, name_size))
            return build_id_text(bytes, size);
    }
    return xstrdup("");
}

const struct image *image_set_kernel(struct image_set *set)
{
    if (!set->kernel) {
        AUTO_FREE char *build_id = running_kernel_build_id();
        set->kernel = &add_image(set, IMAGE_KERNEL, "[kernel.kallsyms]", build_id, 0)->image;
    }
    return set->kernel;
}

struct elf_file image_open(const struct image *image, enum elf_access access)
{
    struct file_version version = {0};
    struct elf_file file = elf_file_adopt(open_descriptor(image, &version), access);
    if (file.elf)
        file.version = version;
    return file;
}

struct elf_file image_open_debug_file(const struct image *image, enum elf_access access)
{
    if (image->kind != IMAGE_ELF)
        return (struct elf_file){0};
    const struct owned_image *owned = (const struct owned_image *)image;
    AUTO_ELF_FILE code = image_open(image, ELF_COPIED);
    return locate_debug_file(image, &code, &owned->set->options, access);
}

bool image_address_of_offset(const struct image *image, uint64_t file_offset, uint64_t *elf_address)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const struct segment *segment = &image->segments[i];
        if (file_offset - segment->file_offset < segment->size) {
            *elf_address = file_offset - segment->file_offset + segment->elf_address;
            return true;
        }
    }
    return false;
}

size_t image_read_code(const struct image *image, uint64_t elf_address, void *bytes, size_t size)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const struct segment *segment = &image->segments[i];
        uint64_t offset = elf_address - segment->elf_address;
        if (offset >= segment->size)
            continue;
        AUTO_CLOSE int fd = open_descriptor(image, &(struct file_version){0});
        ssize_t length = pread(fd, bytes, MIN(size, segment->size - offset),
                               (off_t)(segment->file_offset + offset));
        return (size_t)MAX(length, 0);
    }
    return 0;
}
