/* One process's executable mappings, now. Events change it in time order. */
#ifndef FLAME_IMAGE_ADDRESS_SPACE_H
#define FLAME_IMAGE_ADDRESS_SPACE_H

#include "image/image.h"

struct mapping {
    uint64_t start, end; /* runtime addresses */
    uint64_t bias;       /* the image's address = runtime address - bias */
    const struct image *image;
};

struct address_space;

struct address_space *address_space_create(void);
struct address_space *address_space_copy(const struct address_space *space);
void address_space_destroy(struct address_space *space);

/* Replaces whatever the range held. `image` is image_set_open_mapped()'s answer for `file`. */
void address_space_map(struct address_space *space, const struct mapped_file *file,
                       const struct image *image);

/* Null for an unmapped address. Valid until the space next changes. */
const struct mapping *address_space_find(const struct address_space *space,
                                         uint64_t runtime_address);

#endif
