/* Files of code. An image is opened once, when it is first mapped, and held, so that it can be read
 * after it is deleted or replaced. The set belongs to one thread. An image does not change once it
 * is returned and lives as long as its set, so other threads may read it and open it. */
#ifndef FLAME_IMAGE_IMAGE_H
#define FLAME_IMAGE_IMAGE_H

#include "image/elf_file.h"
#include "image/held_files.h"

enum image_kind {
    IMAGE_ELF,        /* addresses are ELF addresses; the vDSO is one */
    IMAGE_UNREADABLE, /* gone, replaced or not ELF: addresses are file offsets, and get no name */
    IMAGE_JIT,        /* one process's anonymous code: addresses are runtime addresses */
    IMAGE_KERNEL,     /* addresses are runtime addresses */
};

#define IMAGE_PATH_VDSO "[vdso]"

struct segment {
    uint64_t elf_address, file_offset, size;
};

struct image {
    uint32_t index; /* counts from 0 within the set, for tables beside it */
    enum image_kind kind;
    const char *path;
    const char *build_id; /* lower-case hexadecimal, or empty */
    uint64_t identity;    /* without a build ID: tells this file from others at its path */
    uint32_t pid;         /* the process that mapped it first */

    /* IMAGE_ELF only. */
    uint16_t machine; /* EM_* */
    uint64_t entry_point;
    const struct segment *segments; /* the executable ones */
    size_t segment_count;
};

/* A mapping as the kernel reports it. */
struct mapped_file {
    uint32_t pid;
    uint64_t start, size, file_offset;
    const char *path;
    uint32_t device_major, device_minor;
    uint64_t inode, inode_generation; /* 0 where unknown */
    const uint8_t *build_id;
    size_t build_id_size; /* 0 where unknown */
    uint64_t time;        /* when it was mapped, by CLOCK_MONOTONIC; 0 where unknown */
};

struct image_options {
    bool live;                    /* the processes are on this machine, now */
    const char *symbol_directory; /* `--symbols`; may be null */
    const char *debuginfod_cache; /* may be null; it must outlive the set */
};

struct image_set;

/* held_files.h has the bounds on what it holds. */
struct image_set *image_set_create(const struct image_options *options);
void image_set_destroy(struct image_set *set);

/* These never fail: a file that cannot be read, or is not the one that was mapped, gives an
 * IMAGE_UNREADABLE. */
const struct image *image_set_open_mapped(struct image_set *set, const struct mapped_file *file);
/* For naming later: the file that a profile's module describes. */
const struct image *image_set_open_recorded(struct image_set *set, const char *path,
                                            const char *build_id, uint64_t identity);
/* Its build ID is the running kernel's. */
const struct image *image_set_kernel(struct image_set *set);

/* Whoever keeps the result of image_open() asks this regularly, and closes it unless the file is
 * still held. Otherwise the bounds would free nothing. */
enum file_state image_file_state(const struct image *image);

/* Closed if the image's bytes are no longer available. */
struct elf_file image_open(const struct image *image, enum elf_access access);
/* The separate debug file, by build ID or debug link: in the symbol directory, the cache, beside
 * the image or under /usr/lib/debug. Closed if there is none. */
struct elf_file image_open_debug_file(const struct image *image, enum elf_access access);

/* False, and `*elf_address` is left alone, unless there is code at that offset in the file. */
bool image_address_of_offset(const struct image *image, uint64_t file_offset,
                             uint64_t *elf_address);

/* Copies code, and returns how many of the `size` bytes there were. */
size_t image_read_code(const struct image *image, uint64_t elf_address, void *bytes, size_t size);

#endif
