#include "image/address_space.h"

#include <string.h>

#include "base/array.h"

struct address_space {
    ARRAY(struct mapping) mappings; /* sorted, and none overlaps another */
};

struct address_space *address_space_create(void)
{
    struct address_space *space = xcalloc(1, sizeof *space);
    array_reserve(&space->mappings, 1);
    return space;
}

struct address_space *address_space_copy(const struct address_space *space)
{
    struct address_space *copy = address_space_create();
    array_for_each (mapping, &space->mappings)
        array_push(&copy->mappings, *mapping);
    return copy;
}

void address_space_destroy(struct address_space *space)
{
    if (space)
        free(space->mappings.items);
    free(space);
}

/* The index of the first mapping that ends above the address. */
static size_t first_above(const struct address_space *space, uint64_t runtime_address)
{
    size_t low = 0;
    size_t high = space->mappings.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (space->mappings.items[middle].end <= runtime_address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct mapping *address_space_find(const struct address_space *space,
                                         uint64_t runtime_address)
{
    size_t index = first_above(space, runtime_address);
    const struct mapping *mapping = &space->mappings.items[index];
    return index < space->mappings.count && mapping->start <= runtime_address ? mapping : NULL;
}

/* Each segment has its own distance between file offset and address, and with lld and mold two of
 * them can share a page of the file. Then the image's previous mapping tells which is meant. */
static bool find_elf_bias(const struct mapped_file *file, const struct image *image,
                          const struct mapping *previous, uint64_t *bias)
{
    bool found = false;
    for (size_t i = 0; i < image->segment_count; i++) {
        const struct segment *segment = &image->segments[i];
        if (segment->file_offset >= file->file_offset + file->size ||
            file->file_offset >= segment->file_offset + segment->size)
            continue;
        uint64_t candidate =
            file->start - file->file_offset + segment->file_offset - segment->elf_address;
        if (!found || (previous && previous->image == image && previous->bias == candidate))
            *bias = candidate;
        found = true;
    }
    return found;
}

/* Puts `added` in place of all that it overlaps; without an image it leaves a hole. */
static void replace_range(struct address_space *space, struct mapping added)
{
    size_t first = first_above(space, added.start);
    size_t last = first;
    while (last < space->mappings.count && space->mappings.items[last].start < added.end)
        last++;

    struct mapping pieces[3];
    size_t count = 0;
    if (first < last && space->mappings.items[first].start < added.start) {
        pieces[count] = space->mappings.items[first];
        pieces[count++].end = added.start;
    }
    if (added.image)
        pieces[count++] = added;
    if (first < last && space->mappings.items[last - 1].end > added.end) {
        pieces[count] = space->mappings.items[last - 1];
        pieces[count++].start = added.end;
    }

    size_t following = space->mappings.count - last;
    array_reserve(&space->mappings, first + count + following);
    struct mapping *items = space->mappings.items;
    memmove(items + first + count, items + last, following * sizeof *items);
    memcpy(items + first, pieces, count * sizeof *items);
    space->mappings.count = first + count + following;
}

void address_space_map(struct address_space *space, const struct mapped_file *file,
                       const struct image *image)
{
    struct mapping added = {.start = file->start, .end = file->start + file->size, .image = image};
    if (added.end <= added.start)
        return;
    if (image->kind == IMAGE_UNREADABLE) {
        added.bias = file->start - file->file_offset;
    } else if (image->kind == IMAGE_ELF) {
        size_t index = first_above(space, file->start);
        const struct mapping *previous = index ? &space->mappings.items[index - 1] : NULL;
        if (!find_elf_bias(file, image, previous, &added.bias))
            added.image = NULL;
    }
    replace_range(space, added);
}
