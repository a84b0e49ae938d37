/* Files of code. An image is opened once, when it is first mapped, and held, so that it can be read
 * after it is deleted or replaced. The set belongs to one thread. An image does not change once it
 * is returned and lives as long as its set, so other threads may read it, each through libelf
 * handles of its own. */
#ifndef FLAME_IMAGE_IMAGE_H
#define FLAME_IMAGE_IMAGE_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

enum image_kind {
    IMAGE_ELF,        /* addresses are ELF addresses; the vDSO is one */
    IMAGE_UNREADABLE, /* gone, replaced or not ELF: addresses are file offsets, and get no name */
    IMAGE_JIT,        /* one process's anonymous code: addresses are runtime addresses */
    IMAGE_KERNEL,     /* addresses are runtime addresses */
};

struct image {
    uint32_t index; /* counts from 0 within the set, for tables beside it */
    enum image_kind kind;
    const char *path;
    const char *build_id; /* lower-case hexadecimal, or empty */
    uint64_t identity;    /* without a build ID: tells this file from others at its path */
    uint32_t pid;         /* the process that mapped it first */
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
};

struct image_options {
    bool live;                    /* the processes are on this machine, now */
    const char *symbol_directory; /* `--symbols`; may be null */
};

struct image_set;

struct image_set *image_set_create(const struct image_options *options);
void image_set_destroy(struct image_set *set);

/* These never fail: a file that cannot be read, or is not the one that was mapped, gives an
 * IMAGE_UNREADABLE. */
const struct image *image_set_open_mapped(struct image_set *set, const struct mapped_file *file);
/* For naming later: the file that a profile's module describes. */
const struct image *image_set_open_recorded(struct image_set *set, const char *path,
                                            const char *build_id, uint64_t identity);
const struct image *image_set_kernel(struct image_set *set);

/* A new handle for the calling thread, which ends it with elf_end(); null if there is none. */
Elf *image_open_elf(const struct image *image);

#endif
