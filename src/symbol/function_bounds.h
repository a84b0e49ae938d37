/* Where functions start and end, by a file's `.eh_frame`, which stripping leaves in place. It
 * borrows the sections from the file, and reads nothing until it is asked. */
#ifndef FLAME_SYMBOL_FUNCTION_BOUNDS_H
#define FLAME_SYMBOL_FUNCTION_BOUNDS_H

#include "symbol/range_map.h"
#include "unwind/eh_frame.h"

/* A zeroed one is ready. */
struct function_bounds {
    bool is_loaded;
    struct eh_frame table;
    struct range_map scanned; /* for a table without an index, as in a static program */
};

void function_bounds_deinit(struct function_bounds *bounds);

/* Empty if no entry covers the address. Every call must give the same file. */
struct range function_bounds_find(struct function_bounds *bounds, const struct elf_file *file,
                                  uint64_t elf_address);

#endif
