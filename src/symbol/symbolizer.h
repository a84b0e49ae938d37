/* Names the addresses of one ELF image from the best that it and its debug file have. It belongs to
 * one thread, and borrows the image. */
#ifndef FLAME_SYMBOL_SYMBOLIZER_H
#define FLAME_SYMBOL_SYMBOLIZER_H

#include "image/image.h"
#include "symbol/source_frame.h"
#include "symbol/toolchain.h"

enum naming_depth {
    NAME_FUNCTIONS,         /* from symbol tables, which is always quick */
    NAME_LINES_AND_INLINES, /* from DWARF too */
};

struct machine_function {
    uint64_t start; /* an ELF address */
    uint32_t size;
    uint64_t code_hash; /* 0 where unknown */
};

struct symbolizer;

struct symbolizer *symbolizer_create(const struct image *image);
void symbolizer_destroy(struct symbolizer *symbolizer);

/* The frames at an address, all of them named: none if it has no name. They are valid until the
 * next call. Null if the deadline cut the work short; the next call goes on with it. */
const struct source_frames *symbolizer_find(struct symbolizer *symbolizer, uint64_t elf_address,
                                            enum naming_depth depth, uint64_t deadline);

/* The function that the linker placed at an address; its size is 0 if there is none. Each is hashed
 * once. */
struct machine_function symbolizer_function(struct symbolizer *symbolizer, uint64_t elf_address);
/* Where that function starts by the unwind tables, which also know those without a name. */
bool symbolizer_function_start(struct symbolizer *symbolizer, uint64_t elf_address,
                               uint64_t *start);
enum toolchain symbolizer_toolchain(struct symbolizer *symbolizer);

/* Whether there is a list of all functions, not only of the exported ones. */
bool symbolizer_has_symbols(const struct symbolizer *symbolizer);
/* Whether there is DWARF, or Go's equivalent. */
bool symbolizer_has_lines(const struct symbolizer *symbolizer);

#endif
