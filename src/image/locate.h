/* Finds the file that was mapped, or its debug file, among those that might be it. Every candidate
 * has to prove itself: a missing name is better than one from another build. The one exception is a
 * file that the user gives for a past recording that has no build ID for it. */
#ifndef FLAME_IMAGE_LOCATE_H
#define FLAME_IMAGE_LOCATE_H

#include "base/buffer.h"
#include "image/image.h"

/* What is known of the file. The first of `build_id`, `identity` and the mapping's inode that is
 * known decides. */
struct wanted_file {
    const char *path;
    const char *build_id;
    uint64_t identity;
    const struct mapped_file *mapping; /* may be null */
};

/* The result is closed if nothing matches. `*found_at` receives a path that outlasts the process,
 * or null for the vDSO, and the caller frees it. */
struct elf_file locate_code(const struct wanted_file *wanted, const struct image_options *options,
                            char **found_at);
/* `code` is the image's own file, which may be closed. */
struct elf_file locate_debug_file(const struct image *image, const struct elf_file *code,
                                  const struct image_options *options, enum elf_access access);

/* Appends the bytes of the ID of the vDSO that the running kernel gives to 64-bit processes. */
void locate_own_vdso_build_id(struct buffer *id);

typedef ARRAY(struct segment) segment_array;

/* The caller frees the items. */
segment_array executable_segments(const struct elf_file *file);
/* Stands in for a build ID: a hash of the code and of its names. It is never 0. */
uint64_t code_identity(const struct elf_file *file);

#endif
